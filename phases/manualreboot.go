package phases

import (
	"context"
	"fmt"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
)

// bootsToken ties the noted boot IDs to this step.
func (s scope) bootsToken() string { return fmt.Sprintf("%s/%d", s.Workflow.ID, s.Workflow.Step) }

// waitForManualReboots is done when every node has a new boot ID and is Ready.
func (s scope) waitForManualReboots(ctx context.Context) (Result, error) {
	left, err := s.machines.NotRebooted(ctx, s.bootsToken())
	if err != nil {
		return Result{}, err
	}
	snapshot, err := s.machines.Machines(ctx)
	if err != nil {
		return Result{}, err
	}
	if len(left) == 0 {
		return Result{Done: snapshot.NotReadyNodes() == 0, Message: "every node to be Ready again"}, nil
	}
	// Progress is saved in this many stages, and not for every node.
	const buckets = 32
	total := len(snapshot.BootIDs())
	return Result{
		Message:  fmt.Sprintf("you to reboot %d of %d nodes, such as %s", len(left), total, left[0]),
		Progress: fmt.Sprint("rebooted ", (total-len(left))*buckets/max(total, 1)),
		Blocked: &machine.Mark{
			Cause:   names.CauseManualReboot,
			Message: "every node must be rebooted by hand, and its pods have no network until it is",
			Next:    "on each node, run: systemctl reboot",
		},
	}, nil
}
