package ovn

import (
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The administrator's side ConfigMaps. A value that ovnkube would exit on is
// ignored: nothing validates them, and a typing error must not stop every node.
const (
	flowsConfig       = "ovs-flows-config"
	aggregationConfig = "udp-aggregation-config"
	overridesConfig   = "ovn-kubernetes-config-overrides"
)

func (n network) override(configMap, key string) string {
	return strings.TrimSpace(n.Overrides[configMap][key])
}

func (n network) aggregatesUDP() bool {
	return n.override(aggregationConfig, "disable-udp-aggregation") != "true"
}

// overrideFlags are the node's flags that have keys of the same names.
func (n network) overrideFlags() []string {
	from := func(name string, clean func(string) string) []string {
		return flag(name, clean(n.override(overridesConfig, name)))
	}
	return slices.Concat(
		from("advertised-udn-isolation-mode", isolationMode),
		from("openflow-probe", count),
		from("allow-icmp-network-policy", boolean),
	)
}

// ipfixOverride returns more IPFIX targets, and the flags that tune the export.
func (n network) ipfixOverride() (targets, flags []string) {
	list := n.override(flowsConfig, "sharedTarget")
	if list == "" {
		// ovnkube takes an empty host for its own node.
		list = ":" + n.override(flowsConfig, "nodePort")
	}
	for target := range strings.SplitSeq(list, ",") {
		if target = strings.TrimSpace(target); isCollector(target) {
			targets = append(targets, target)
		}
	}
	if targets == nil {
		return nil, nil
	}
	return targets, slices.Concat(
		flag("ipfix-sampling", count(n.override(flowsConfig, "sampling"))),
		flag("ipfix-cache-max-flows", count(n.override(flowsConfig, "cacheMaxFlows"))),
		flag("ipfix-cache-active-timeout", seconds(n.override(flowsConfig, "cacheActiveTimeout"))),
	)
}

func isCollector(target string) bool {
	host, port, err := net.SplitHostPort(target)
	if err != nil {
		return false
	}
	_, portErr := strconv.ParseUint(port, 10, 16)
	address, hostErr := netip.ParseAddr(host)
	return portErr == nil && (host == "" || hostErr == nil && address.Zone() == "")
}

// Each of these returns a value as ovnkube's flags take it, or "" if it is not of the kind.

func isolationMode(text string) string {
	if text != "strict" && text != "loose" {
		return ""
	}
	return text
}

// count drops leading zeros, which a flag would read as octal.
func count(text string) string {
	value, err := strconv.ParseUint(text, 10, 32)
	if err != nil {
		return ""
	}
	return strconv.FormatUint(value, 10)
}

func boolean(text string) string {
	value, err := strconv.ParseBool(text)
	if err != nil {
		return ""
	}
	return strconv.FormatBool(value)
}

func seconds(text string) string {
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 {
		return ""
	}
	return strconv.FormatInt(int64(duration/time.Second), 10)
}
