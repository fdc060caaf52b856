package control

import (
	"cmp"
	"context"
	"slices"

	"github.com/cnoctl/cnoctl/internal/checks/preflight"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow"
	"github.com/cnoctl/cnoctl/machine"
)

// Effect is what a cause does to a workflow.
type Effect string

const (
	// Blocks means that some of the work cannot go on until a person acts.
	Blocks Effect = "Blocked"
	// Slows means that the work goes on, with fewer nodes at a time.
	Slows Effect = "Slowed"
	// Warns means that the work goes on, beside something that endangers it.
	Warns Effect = "Warning"
	// Holds means that the workflow waits because someone asked it to.
	Holds Effect = "Paused"
)

// Cause is one reason why a workflow does not go on as planned.
type Cause struct {
	machine.Mark
	Effect Effect `json:"effect"`
}

// Blocked reports whether a workflow's own mark calls for a person. A hold that was asked for does not.
func Blocked(st *Status) bool {
	return st.Workflow != nil && st.Workflow.Blocked != nil && !names.RequestedHold(st.Workflow.Blocked.Cause)
}

// HasBlock reports whether any of the causes blocks the workflow. A nil workflow has none.
func (wf *Workflow) HasBlock() bool {
	return wf != nil && slices.ContainsFunc(wf.Causes, func(c Cause) bool { return c.Effect == Blocks })
}

func (wf *Workflow) cause(name string) *machine.Mark {
	for _, c := range wf.Causes {
		if c.Cause == name {
			return &c.Mark
		}
	}
	return nil
}

// recordedCauses presents the marks of a record.
func recordedCauses(marks ...*machine.Mark) (causes []Cause) {
	for _, mark := range marks {
		switch {
		case mark == nil:
		case names.RequestedHold(mark.Cause):
			causes = append(causes, Cause{*mark, Holds})
		case mark.Cause == names.CausePluginRestarted:
			causes = append(causes, Cause{*mark, Warns})
		default:
			causes = append(causes, Cause{*mark, Blocks})
		}
	}
	return causes
}

// addPresentCauses adds what the cluster shows now to the one cause that the record has room for.
func (s *Session) addPresentCauses(ctx context.Context, wf *Workflow, machines *mco.Snapshot) error {
	if wf == nil || wf.Phase.Ended() || !workflow.Migrates(wf.Record.Plan) {
		return nil
	}
	w := wf.Record
	var blocking, slowing []mco.Block
	// In a live change no pool is meant to reach its target.
	if !InLiveStep(w) {
		wait := mco.Wait{Since: w.PhaseSince, Now: s.Cluster.Now(), Left: w.Schedule.Left}
		blocking, slowing = machines.Troubles(workflow.MachineGoal(w), wait)
	}
	for _, block := range blocking {
		wf.addCause(machine.Mark{Cause: block.Cause, Message: block.Message, Next: block.Next}, Blocks)
	}
	for _, block := range slowing {
		wf.addCause(machine.Mark{Cause: block.Cause, Message: block.Message, Next: block.Next}, Slows)
	}
	upgrade, err := preflight.Upgrade(ctx, s.Cluster)
	if err != nil {
		return err
	}
	if upgrade != nil && wf.cause(upgrade.Cause) == nil {
		wf.addCause(*upgrade, Warns)
	}
	slices.SortStableFunc(wf.Causes, func(a, b Cause) int { return cmp.Compare(a.rank(), b.rank()) })
	return nil
}

// addCause replaces an older account of the same trouble.
func (wf *Workflow) addCause(mark machine.Mark, effect Effect) {
	for i, known := range wf.Causes {
		recorded := !known.Since.IsZero()
		if known.Cause == mark.Cause && (known.Message == mark.Message || recorded && known.Next == mark.Next) {
			mark.Since = known.Since
			wf.Causes[i] = Cause{mark, effect}
			return
		}
	}
	wf.Causes = append(wf.Causes, Cause{mark, effect})
}

// rank puts faults first, and last what someone has done on purpose.
func (c Cause) rank() int {
	switch {
	case c.Effect == Holds:
		return 3
	case c.Cause == names.CausePoolPaused:
		return 2
	case c.Effect != Blocks:
		return 1
	}
	return 0
}
