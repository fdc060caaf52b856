package config

import (
	"cmp"
	"errors"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	proxyv1alpha1 "k8s.io/kube-proxy/config/v1alpha1"
)

const proxyField = "spec.kubeProxyConfig"

// KubeProxyConfiguration returns the configuration of the proxy that serves
// the cluster: that of SDNProxyConfiguration under OpenShiftSDN without
// deployKubeProxy, and otherwise that of the standalone kube-proxy.
func KubeProxyConfiguration(spec *operv1.NetworkSpec) (*proxyv1alpha1.KubeProxyConfiguration, error) {
	return proxyConfiguration(activeProxyArguments(Defaulted(spec, nil, Cluster{})))
}

// SDNProxyConfiguration returns the configuration of the proxy built into
// OpenShiftSDN. Its mode is "disabled" beside a standalone kube-proxy.
func SDNProxyConfiguration(spec *operv1.NetworkSpec) (*proxyv1alpha1.KubeProxyConfiguration, error) {
	return proxyConfiguration(sdnProxyArguments(Defaulted(spec, nil, Cluster{})))
}

// KubeProxyMetricsPort returns the port on which the standalone kube-proxy's
// metrics are exposed outside its pod.
func KubeProxyMetricsPort(spec *operv1.NetworkSpec) int32 {
	if _, named := orEmpty(orEmpty(spec).KubeProxyConfig).ProxyArguments["metrics-port"]; named {
		return 9101
	}
	return 9102
}

func proxyConfiguration(arguments map[string]string) (*proxyv1alpha1.KubeProxyConfiguration, error) {
	var r report
	configuration := parseProxyArguments(&r, arguments)
	if err := r.err(); err != nil {
		return nil, err
	}
	return configuration, nil
}

// err joins the refusals into one error, or returns nil.
func (r *report) err() error {
	var errs []error
	for _, f := range r.errors {
		errs = append(errs, errors.New(f.String()))
	}
	return errors.Join(errs...)
}

func activeProxyArguments(spec *operv1.NetworkSpec) map[string]string {
	if isSDN(spec) && !*spec.DeployKubeProxy {
		return sdnProxyArguments(spec)
	}
	return layerProxyArguments(spec,
		map[string]string{"metrics-bind-address": "0.0.0.0", "healthz-port": "10255", "proxy-mode": "iptables"},
		map[string]string{"metrics-port": "29102"})
}

func sdnProxyArguments(spec *operv1.NetworkSpec) map[string]string {
	overrides := map[string]string{"metrics-port": "29101"}
	if *orEmpty(sdnOf(spec).EnableUnidling) {
		overrides["proxy-mode"] = "unidling+iptables"
	} else if *spec.DeployKubeProxy {
		overrides["proxy-mode"] = "disabled"
	}
	return layerProxyArguments(spec, map[string]string{
		"metrics-bind-address": "127.0.0.1", "healthz-port": "10256", "proxy-mode": "iptables",
		"iptables-masquerade-bit": "0", "enable-profiling": "true",
	}, overrides)
}

// layerProxyArguments lays defaults, the user's arguments and overrides, in
// that order, over what the spec's own fields say.
func layerProxyArguments(spec *operv1.NetworkSpec, defaults, overrides map[string]string) map[string]string {
	proxy := orEmpty(spec.KubeProxyConfig)
	arguments := map[string]string{"bind-address": proxy.BindAddress, "iptables-sync-period": proxy.IptablesSyncPeriod}
	if len(spec.ClusterNetwork) == 1 {
		arguments["cluster-cidr"] = spec.ClusterNetwork[0].CIDR
	}
	maps.Copy(arguments, defaults)
	for name, values := range proxy.ProxyArguments {
		if len(values) > 0 {
			arguments[name] = lastValue(values)
		}
	}
	maps.Copy(arguments, overrides)
	return arguments
}

func lastValue(values operv1.ProxyArgumentList) string {
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}

// argumentField quotes a name that could garble the path or a terminal.
func argumentField(name string) string {
	if quoted := strconv.Quote(name); len(quoted) != len(name)+2 || name == "" || strings.ContainsAny(name, "[] ") {
		name = quoted
	}
	return proxyField + ".proxyArguments[" + name + "]"
}

func bindsAnyAddress(proxy *operv1.ProxyConfig) bool {
	return slices.Contains([]string{"", "0.0.0.0", "::"}, proxy.BindAddress)
}

func (v *validation) checkKubeProxy() {
	proxy := orEmpty(v.spec.KubeProxyConfig)
	if isOVN(v.spec) {
		v.refuseProxyOptions(proxy)
		return
	}
	if period, err := time.ParseDuration(cmp.Or(proxy.IptablesSyncPeriod, "0")); err != nil {
		v.refuse(proxyField+".iptablesSyncPeriod", "%q is not %s", proxy.IptablesSyncPeriod, wantDuration)
	} else if period < 0 {
		v.warn(proxyField+".iptablesSyncPeriod", "%q is negative; use %s", proxy.IptablesSyncPeriod, wantDuration)
	}
	if proxy.BindAddress != "" && net.ParseIP(proxy.BindAddress) == nil {
		v.refuse(proxyField+".bindAddress", "%q is not an IP address, such as 0.0.0.0", proxy.BindAddress)
	}
	open := v.checkReservedArguments(proxy.ProxyArguments)
	if *v.spec.DeployKubeProxy || isSDN(v.spec) {
		parseProxyArguments(&v.report, open)
		if mode := open["proxy-mode"]; !slices.Contains([]string{"", "iptables", "ipvs", "nftables"}, mode) {
			v.warnOfFatal(identity{rule: "proxy mode", value: mode},
				argumentField("proxy-mode"), "%q is not a mode that kube-proxy knows; use iptables, ipvs or nftables", mode)
		}
	}
}

// checkReservedArguments returns the arguments that are the user's to choose.
func (v *validation) checkReservedArguments(arguments map[string]operv1.ProxyArgumentList) map[string]string {
	fixedPorts := map[string]string{"metrics-port": "9101", "healthz-port": "10256"}
	open := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		values := arguments[name]
		switch port, fixed := fixedPorts[name]; {
		case name == "feature-gates":
			v.refuse(argumentField(name), "is %q, but feature gates are set for the whole cluster; remove it", values)
		case fixed && !slices.Equal(values, []string{port}):
			v.refuse(argumentField(name), "is %q, but this port cannot be moved; remove it, or use [%q]", values, port)
		case len(values) > 0:
			open[name] = lastValue(values)
		}
	}
	return open
}

func (v *validation) refuseProxyOptions(proxy *operv1.ProxyConfig) {
	const why = "but OVNKubernetes takes no kube-proxy options; remove it"
	if proxy.IptablesSyncPeriod != "" {
		v.refuse(proxyField+".iptablesSyncPeriod", "is %q, %s", proxy.IptablesSyncPeriod, why)
	}
	if !bindsAnyAddress(proxy) {
		v.refuse(proxyField+".bindAddress", "is %q, %s, or use 0.0.0.0 or ::", proxy.BindAddress, why)
	}
	if len(proxy.ProxyArguments) > 0 {
		v.refuse(proxyField+".proxyArguments", "sets %q, %s", slices.Sorted(maps.Keys(proxy.ProxyArguments)), why)
	}
}
