package config

import (
	"cmp"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	proxyv1alpha1 "k8s.io/kube-proxy/config/v1alpha1"
)

const wantDuration = "a duration such as 30s or 1m30s"

// parseProxyArguments turns kube-proxy's flags into its configuration file, and
// reports each flag that is unknown or does not parse. Empty text means unset.
func parseProxyArguments(r *report, arguments map[string]string) *proxyv1alpha1.KubeProxyConfiguration {
	a := &proxyArguments{report: r, values: arguments}
	c := &proxyv1alpha1.KubeProxyConfiguration{
		TypeMeta:                    metav1.TypeMeta{APIVersion: proxyv1alpha1.SchemeGroupVersion.String(), Kind: "KubeProxyConfiguration"},
		BindAddress:                 a.address("bind-address"),
		HealthzBindAddress:          a.endpoint("healthz-bind-address", "healthz-port", "10256"),
		MetricsBindAddress:          a.endpoint("metrics-bind-address", "metrics-port", "10249"),
		ClusterCIDR:                 a.checked("cluster-cidr", "one CIDR, such as 10.128.0.0/14", isCIDR),
		Mode:                        proxyv1alpha1.ProxyMode(a.text("proxy-mode")),
		PortRange:                   a.checked("proxy-port-range", "a port range: N, N-M or N+count", isPortRange),
		NodePortAddresses:           splitList(cmp.Or(a.text("nodeport-addresses"), a.text("node-port-addresses"))),
		ConfigSyncPeriod:            a.duration("config-sync-period"),
		EnableProfiling:             a.boolean("enable-profiling"),
		ShowHiddenMetricsForVersion: a.text("show-hidden-metrics-for-version"),
		DetectLocalMode:             proxyv1alpha1.LocalMode(a.text("detect-local-mode")),
		DetectLocal: proxyv1alpha1.DetectLocalConfiguration{
			BridgeInterface:     a.text("pod-bridge-interface"),
			InterfaceNamePrefix: a.text("pod-interface-name-prefix"),
		},
	}
	a.readBackends(c)
	a.refuseUnknown()
	return c
}

func (a *proxyArguments) readBackends(c *proxyv1alpha1.KubeProxyConfiguration) {
	c.IPTables = proxyv1alpha1.KubeProxyIPTablesConfiguration{
		MasqueradeBit:      a.optionalInt("iptables-masquerade-bit"),
		MasqueradeAll:      a.boolean("masquerade-all"),
		LocalhostNodePorts: a.optionalBool("iptables-localhost-nodeports"),
		SyncPeriod:         a.duration("iptables-sync-period"),
		MinSyncPeriod:      a.duration("iptables-min-sync-period"),
	}
	c.NFTables = proxyv1alpha1.KubeProxyNFTablesConfiguration{
		MasqueradeBit: a.optionalInt("nftables-masquerade-bit"),
		MasqueradeAll: a.boolean("nftables-masquerade-all"),
		SyncPeriod:    a.duration("nftables-sync-period"),
		MinSyncPeriod: a.duration("nftables-min-sync-period"),
	}
	c.IPVS = proxyv1alpha1.KubeProxyIPVSConfiguration{
		SyncPeriod:    a.duration("ipvs-sync-period"),
		MinSyncPeriod: a.duration("ipvs-min-sync-period"),
		Scheduler:     a.text("ipvs-scheduler"),
		ExcludeCIDRs: splitList(a.checked("ipvs-exclude-cidrs",
			"a list of CIDRs with commas and no spaces between them", isCIDRList)),
		StrictARP:     a.boolean("ipvs-strict-arp"),
		TCPTimeout:    a.duration("ipvs-tcp-timeout"),
		TCPFinTimeout: a.duration("ipvs-tcp-fin-timeout"),
		UDPTimeout:    a.duration("ipvs-udp-timeout"),
	}
	c.Conntrack = proxyv1alpha1.KubeProxyConntrackConfiguration{
		MaxPerCore:            a.optionalInt("conntrack-max-per-core"),
		Min:                   a.optionalInt("conntrack-min"),
		TCPEstablishedTimeout: a.optionalDuration("conntrack-tcp-timeout-established"),
		TCPCloseWaitTimeout:   a.optionalDuration("conntrack-tcp-timeout-close-wait"),
		TCPBeLiberal:          a.boolean("conntrack-tcp-be-liberal"),
	}
}

// proxyArguments reads flags by type. A flag that nothing reads is unknown.
type proxyArguments struct {
	*report
	values map[string]string
	known  []string
}

func (a *proxyArguments) text(name string) string {
	a.known = append(a.known, name)
	return a.values[name]
}

// checked returns "" in place of a value that is not valid.
func (a *proxyArguments) checked(name, want string, valid func(string) bool) string {
	value := a.text(name)
	if value != "" && !valid(value) {
		a.refuse(argumentField(name), "%q is not %s", value, want)
		return ""
	}
	return value
}

// parsed returns nil for a flag that is unset or does not parse.
func parsed[T any](a *proxyArguments, name, want string, parse func(string) (T, error)) (result *T) {
	a.checked(name, want, func(text string) bool {
		value, err := parse(text)
		if err == nil {
			result = &value
		}
		return err == nil
	})
	return result
}

func (a *proxyArguments) address(name string) string {
	return a.checked(name, "an IP address, such as 0.0.0.0", func(text string) bool { return net.ParseIP(text) != nil })
}

func (a *proxyArguments) endpoint(addressName, portName, defaultPort string) string {
	address := a.address(addressName)
	port := a.checked(portName, "a port", func(text string) bool {
		_, err := strconv.ParseUint(text, 10, 16)
		return err == nil
	})
	if address == "" && port == "" {
		return ""
	}
	return net.JoinHostPort(cmp.Or(address, "0.0.0.0"), cmp.Or(port, defaultPort))
}

func (a *proxyArguments) optionalBool(name string) *bool {
	return parsed(a, name, "true or false", strconv.ParseBool)
}

func (a *proxyArguments) boolean(name string) bool { return *orEmpty(a.optionalBool(name)) }

func (a *proxyArguments) optionalInt(name string) *int32 {
	return parsed(a, name, "a 32-bit whole number", func(text string) (int32, error) {
		n, err := strconv.ParseInt(text, 10, 32)
		return int32(n), err
	})
}

func (a *proxyArguments) duration(name string) metav1.Duration {
	d := *orEmpty(parsed(a, name, wantDuration, time.ParseDuration))
	if d < 0 {
		a.warn(argumentField(name), "%q is negative; use %s", a.values[name], wantDuration)
	}
	return metav1.Duration{Duration: d}
}

func (a *proxyArguments) optionalDuration(name string) *metav1.Duration {
	if d := a.duration(name); d.Duration != 0 {
		return &d
	}
	return nil
}

func (a *proxyArguments) refuseUnknown() {
	const typos = 2
	for _, name := range slices.Sorted(maps.Keys(a.values)) {
		if slices.Contains(a.known, name) {
			continue
		}
		advice := "remove it"
		if i := slices.IndexFunc(a.known, func(known string) bool {
			return len(name) <= len(known)+typos && levenshtein.ComputeDistance(name, known) <= typos
		}); i >= 0 {
			advice = "did you mean " + a.known[i] + "?"
		}
		a.refuse(argumentField(name), "%q is not a kube-proxy argument that can be set here; %s", name, advice)
	}
}

func splitList(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(text, ",")
}

func isCIDR(text string) bool { return parseCIDR(text).IsValid() }

func isCIDRList(text string) bool {
	return !slices.ContainsFunc(splitList(text), func(each string) bool { return !isCIDR(each) })
}

func isPortRange(text string) bool {
	_, err := utilnet.ParsePortRange(text)
	return err == nil
}
