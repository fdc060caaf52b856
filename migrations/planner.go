package migrations

import (
	"fmt"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
)

// planner adds the steps for one kind of change to a route.
type planner func(*route) error

// changes lists the kinds of change in the order that is safe. Each moves its
// own part of the spec to the goal, and adds nothing if that part is there already.
func changes() []planner {
	return []planner{
		install,
		forceReset,
		finishLostLive,
		migrateNetworkType,
		makeRoomForIPsec,
		convertStack,
		expandClusterNetwork,
		disableIPsec, // frees 46 bytes for the MTU
		migrateLive,
		migrateMTU,
		holdInheritedHostChange,
		enableIPsec, // needs them
		moveInternalSubnets,
		changeGatewayMode,
		update,
		mergeRounds,
	}
}

// For plans a change. A change with no safe path gives a *Refusal.
func For(req Request) (Plan, error) { return planInOrder(changes(), req) }

func planInOrder(order []planner, req Request) (Plan, error) {
	r, err := newRoute(req)
	if err != nil {
		return Plan{}, err
	}
	for _, change := range order {
		if err := change(r); err != nil {
			return Plan{}, err
		}
	}
	if err := addProofs(r); err != nil {
		return Plan{}, err
	}
	return r.finish()
}

// route is a plan under construction.
type route struct {
	Request
	plan Plan
	goal *operv1.NetworkSpec
	// described are the things that the closing update does, where a kind of change has named them.
	described []string
	// hostsOfUndone is machine.to in the live change that a way back undoes.
	hostsOfUndone uint32
}

func newRoute(req Request) (*route, error) {
	if req.Written == nil {
		req.Written = req.Desired
	}
	req.Desired = req.Desired.DeepCopy()
	r := &route{Request: req}
	if req.Applied != nil {
		r.plan.From = config.Recorded(req.Applied)
	}
	desired, applied := req.Desired, req.Applied
	if req.Force || applied == nil {
		desired, applied = r.withRunningMTU(desired), nil
	}
	// An unsafe verdict is not final: a migration may exist, and update refuses what is left.
	result := config.Judge(desired, applied, req.Facts.cluster())
	if result.Spec == nil {
		return nil, &Refusal{Verdict: string(result.Verdict), Faults: result.Errors}
	}
	r.goal = config.Recorded(result.Spec)
	return r, r.refuseFatal()
}

// withRunningMTU keeps an unset MTU from drifting when the applied spec is set aside or lost.
func (r *route) withRunningMTU(desired *operv1.NetworkSpec) *operv1.NetworkSpec {
	running, plugin := uint32(r.Facts.Published.ClusterNetworkMTU), r.Facts.Published.NetworkType
	if config.PodMTU(r.plan.From) != 0 {
		running, plugin = config.PodMTU(r.plan.From), string(r.plan.From.DefaultNetwork.Type)
	}
	desired = desired.DeepCopy()
	samePlugin := plugin == string(config.Normalized(desired).DefaultNetwork.Type)
	if config.PodMTU(desired) == 0 && running != 0 && samePlugin {
		config.SetPodMTU(desired, running)
	}
	return desired
}

// current returns a copy of the spec that the steps so far have reached.
func (r *route) current() *operv1.NetworkSpec { return r.plan.Goal().DeepCopy() }

// add appends a step. Unless it asks for more, it may start only while the step before still holds.
func (r *route) add(kind Kind, step Step) {
	if n := r.plan.Len(); n > 0 && step.Requires.IsZero() {
		step.Requires = r.plan.Steps[n-1].Machines
	}
	// A way back could not tell whether the stock operator has yet written a new record.
	if step.Takes(DropRecord) && step.NoReturn == "" {
		step.NoReturn = "it deletes ConfigMap applied-cluster; let it finish, then make the opposite change"
	}
	step.Spec = config.Recorded(step.Spec)
	r.plan.Steps = append(r.plan.Steps, step)
	r.name(kind)
	if step.Reboots {
		r.plan.RebootsPerNode++
	}
}

func (r *route) last() *Step { return &r.plan.Steps[r.plan.Len()-1] }

// samePlugin reports whether one of our two plugins runs now and in the goal.
func (r *route) samePlugin() bool {
	return !config.ThirdParty(r.goal) && r.plan.Goal().DefaultNetwork.Type == r.goal.DefaultNetwork.Type
}

// name gives the plan its kind, unless an earlier change has.
func (r *route) name(kind Kind) {
	if r.plan.Kind == "" {
		r.plan.Kind = kind
	}
}

// needApproval makes the plan wait for consent. The first reason given is the one shown.
func (r *route) needApproval(format string, args ...any) {
	if !r.plan.NeedsApproval {
		r.plan.NeedsApproval = true
		r.plan.ApprovalReason = fmt.Sprintf(format, args...)
	}
}

func (r *route) warn(format string, args ...any) {
	r.plan.Warnings = append(r.plan.Warnings, fmt.Sprintf(format, args...))
}

func (r *route) needMachineConfigOperator(field, what string) error {
	if !r.Facts.NoMachineConfigOperator {
		return nil
	}
	return refuse(config.Unsafe, field,
		"%s needs the Machine Config Operator to reboot the nodes, and this cluster has none (a hosted control plane, "+
			"or no machine config pools)", what)
}

func (r *route) finish() (Plan, error) {
	r.name(Update)
	if r.plan.Len() > 0 {
		// Judged afresh, so that a warning which the steps have dealt with is left out.
		for _, warning := range config.Judge(r.goal, r.goal, r.Facts.cluster()).Warnings {
			r.warn("%s", warning)
		}
	}
	edit, err := specdiff.Patch(r.Written, r.Desired)
	if err != nil {
		return Plan{}, err
	}
	r.plan.Edit = edit
	return r.plan, nil
}
