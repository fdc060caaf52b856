// Package ovs renders the add-on that installs the Open vSwitch plugins, and publishes each node's OVS bridges.
package ovs

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/render/internal/addon"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

const marker = "ovs-cni-marker"

// install renames each plugin into place, because the runtime may be running the old one.
const install = `to=$1; shift; for from; do name=${from##*/}; cp -f "$from" "$to/.$name.new"; mv -f "$to/.$name.new" "$to/$name"; done`

// Objects returns the one DaemonSet and its rights.
func Objects(in addon.Input) ([]operand.Object, error) {
	const binDir, runDir = "/host/opt/cni/bin", "/var/run/openvswitch"
	daemonSet := in.DaemonSet(operand.Workload{
		Name: "ovs-cni-amd64", App: "ovs-cni", ServiceAccount: marker,
		InitContainers: []operand.Container{{
			Name: "ovs-cni-plugin", Image: in.Images.OVS,
			Command: []string{"/bin/sh", "-ec", install, "install"},
			Args:    []string{binDir, "/ovs", "/ovs-mirror-producer", "/ovs-mirror-consumer"},
			CPU:     "10m", Memory: "15Mi", Privileged: true,
			Mounts: []operand.Mount{operand.HostPath(in.BinDir(), binDir)},
		}},
		Containers: []operand.Container{{
			Name: marker, Image: in.Images.OVS,
			Command:  []string{"/marker"},
			Args:     []string{"-v=3", "-logtostderr", "-ovs-socket=unix:/host" + runDir + "/db.sock", "-healthcheck-interval=60"},
			NodeFlag: "-node-name",
			CPU:      "10m", Memory: "10Mi", Privileged: true,
			Mounts: []operand.Mount{operand.HostPath(runDir, "/host"+runDir)},
			Liveness: &corev1.Probe{
				ProbeHandler: operand.Exec("/bin/sh", "-c", `test -n "$(find /tmp/healthy -mmin -2)"`), InitialDelaySeconds: 60, PeriodSeconds: 60,
			},
		}},
	})
	return append(addon.MarkerAccess(marker), in.Confine(daemonSet)...), nil
}
