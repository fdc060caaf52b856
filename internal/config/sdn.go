package config

import (
	"slices"
)

func (v *validation) checkSDN() {
	sdn := sdnOf(v.spec)
	if len(v.spec.ServiceNetwork) == 2 && serviceFamilies(v.spec) == ipv4|ipv6 {
		v.refuse(serviceField, "has two entries, %q, but OpenShiftSDN has no dual stack; give one", v.spec.ServiceNetwork)
	}
	if !slices.Contains(sdnModes(), sdn.Mode) {
		v.refuse(sdnField+".mode", "%q is not a mode; use NetworkPolicy, Multitenant or Subnet", sdn.Mode)
	}
	v.checkPort(sdnField+".vxlanPort", *sdn.VXLANPort)

	proxy := v.spec.KubeProxyConfig
	if mode := lastValue(proxy.ProxyArguments["proxy-mode"]); *sdn.EnableUnidling && mode != "" && mode != "iptables" {
		const format = "%q cannot be used with unidling; use iptables, or set %s.enableUnidling to false"
		if v.given.DefaultNetwork.OpenShiftSDNConfig == nil {
			v.warnOfFatal(identity{rule: "unidling", value: mode}, argumentField("proxy-mode"), format, mode, sdnField)
		} else {
			v.refuseIfNew(identity{rule: "unidling", value: mode}, argumentField("proxy-mode"), format, mode, sdnField)
		}
	}
	hasOptions := proxy.IptablesSyncPeriod != "" || len(proxy.ProxyArguments) > 0 || !bindsAnyAddress(proxy)
	if *v.spec.DeployKubeProxy && (*sdn.EnableUnidling || hasOptions) {
		v.refuse("spec.deployKubeProxy",
			"is true, but OpenShiftSDN has its own proxy; set it to false, or set %s.enableUnidling to false and remove %s",
			sdnField, proxyField)
	}
}
