// Package cniplugins renders the DaemonSet that installs the plugins which
// additional networks use.
package cniplugins

import (
	"strings"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/multus"
	"github.com/cnoctl/cnoctl/render/internal/operand"
	"github.com/cnoctl/cnoctl/render/internal/whereabouts"
)

const name, allowlistFile = "multus-additional-cni-plugins", "allowlist.conf"

// Objects returns the installer wherever Multus runs, since users define networks of their own too.
func Objects(in operand.Input) ([]operand.Object, error) {
	if !in.Multus() {
		return nil, nil
	}
	scripts, err := multus.InstallScripts(name + "-scripts")
	if err != nil {
		return nil, err
	}
	agent, agentScripts, err := whereabouts.NodeAgent(in)
	if err != nil {
		return nil, err
	}
	allowlist := operand.ConfigMap(names.MultusNamespace, "default-cni-sysctl-allowlist", map[string]string{allowlistFile: safeSysctls()})
	reference := multus.Installer(scripts, "cni-plugins", in.Images.CNIPlugins, "/usr/src/plugins/bin")
	reference.Mounts = append(reference.Mounts, operand.ConfigMapAt(allowlist.Name, "/sysctls"), operand.HostPath("/etc/cni/tuning", "/host/etc/cni/tuning"))
	// The administrator's own list stays. cp -n will not do: some versions fail when they skip.
	reference.Args = []string{"/bin/bash", "-c", `[[ -e $2 ]] || cp "$1" "$2"`, "allowlist", "/sysctls/" + allowlistFile, "/host/etc/cni/tuning/" + allowlistFile}

	daemonSet := operand.Workload{
		Namespace: names.MultusNamespace, Name: name, App: name,
		ServiceAccount: names.MultusToolsServiceAccount,
		Version:        in.ReleaseVersion,
		ReadAtStart:    []map[string]string{scripts.Data, agentScripts.Data},
		InitContainers: []operand.Container{
			reference,
			multus.Installer(scripts, "bond-cni-plugin", in.Images.BondCNI, "/bondcni"),
			multus.Installer(scripts, "routeoverride-cni", in.Images.RouteOverrideCNI, "/usr/src/route-override/bin"),
			multus.Installer(scripts, "egress-router-binary-copy", in.Images.EgressRouterCNI, "/usr/src/egress-router-cni/bin"),
			multus.Installer(scripts, "whereabouts-cni-bincopy", in.Images.Whereabouts, "/usr/src/whereabouts/bin"),
		},
		Containers: []operand.Container{agent},
	}.DaemonSet()
	return []operand.Object{scripts, agentScripts, allowlist, daemonSet}, nil
}

// safeSysctls lists what the tuning plugin may set: keys that affect only the pod's own interface.
func safeSysctls() string {
	var patterns []string
	allow := func(table string, keys ...string) {
		for _, key := range keys {
			patterns = append(patterns, "^net."+table+".IFNAME."+key+"$")
		}
	}
	allow("ipv4.conf", "accept_redirects", "accept_source_route", "arp_accept", "arp_notify", "disable_policy", "secure_redirects", "send_redirects")
	allow("ipv6.conf", "accept_ra", "accept_redirects", "accept_source_route", "arp_accept", "arp_notify")
	allow("ipv6.neigh", "base_reachable_time_ms", "retrans_time_ms")
	return strings.Join(patterns, "\n")
}
