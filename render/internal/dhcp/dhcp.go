// Package dhcp renders the daemon that holds the pods' DHCP leases.
package dhcp

import (
	"embed"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

const name = "dhcp-daemon"

//go:embed scripts/*.sh
var scriptFiles embed.FS

// Objects returns the daemon if one of the spec's networks uses DHCP.
func Objects(in operand.Input) ([]operand.Object, error) {
	if used, _ := config.IPAMDaemons(in.Spec); !used {
		return nil, nil
	}
	scripts, err := operand.Scripts(names.MultusNamespace, name+"-scripts", scriptFiles, "dhcp.sh")
	if err != nil {
		return nil, err
	}
	// The daemon never calls the API, so its account has no rights.
	account := operand.Account{Namespace: names.MultusNamespace, Name: name}
	daemonSet := operand.Workload{
		Namespace: names.MultusNamespace, Name: name, App: name,
		ServiceAccount: account.Name,
		Version:        in.ReleaseVersion,
		MaxUnavailable: "33%",
		ReadAtStart:    []map[string]string{scripts.Data},
		Containers: []operand.Container{{
			Name:    name,
			Image:   in.Images.CNIPlugins,
			Command: operand.Script("dhcp.sh"),
			CPU:     "10m", Memory: "10Mi",
			Privileged: true,
			Mounts: []operand.Mount{
				operand.ScriptsMount(scripts.Name),
				operand.HostPath("/run/cni", "/host/run/cni"),
				operand.HostPath("/proc", "/host/proc"),
				operand.HostPath("/run/netns", "/host/var/run/netns").FollowingHost(),
			},
		}},
	}.DaemonSet()
	return append(account.Objects(), scripts, daemonSet), nil
}
