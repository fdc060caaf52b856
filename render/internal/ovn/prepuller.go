package ovn

import (
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

// prePuller has every node fetch the image while its network still runs, so
// that ovnkube-node is down only for a restart.
func (n network) prePuller() []operand.Object {
	if !n.PrePull {
		return nil
	}
	return []operand.Object{operand.Workload{
		Namespace:      names.OVNNamespace,
		Name:           names.OVNPrePuller,
		App:            names.OVNPrePuller,
		ServiceAccount: names.OVNNodeServiceAccount,
		Version:        n.ReleaseVersion,
		MaxUnavailable: "100%",
		Containers: []operand.Container{{
			Name:    names.OVNPrePuller,
			Image:   n.Images.OVN,
			Command: []string{"/bin/bash", "-c", "trap 'exit 0' TERM; sleep infinity & wait"},
			CPU:     "1m", Memory: "10Mi",
		}},
	}.DaemonSet()}
}
