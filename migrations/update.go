package migrations

import (
	"strings"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
)

// Update is a change that is safe in one step.
const Update Kind = "Update"

// update takes whatever the other kinds of change have left.
func update(r *route) error {
	current := r.current()
	if config.Equivalent(current, r.goal) {
		return nil
	}
	if faults := config.UnsafeChanges(current, r.goal, r.Facts.cluster()); len(faults) > 0 {
		return &Refusal{Verdict: string(config.Unsafe), Faults: faults}
	}
	summary := "Apply the changed configuration"
	if len(r.described) > 0 {
		summary += ": " + strings.Join(r.described, ", ")
	}
	r.add(Update, r.directStep(summary, current, r.goal))
	return nil
}

// describe names a change that the closing update makes, so that several share one rollout.
func (r *route) describe(kind Kind, what string) {
	r.name(kind)
	r.described = append(r.described, what)
}

// ovnConfigs returns the OVNKubernetes blocks as they stand and in the goal, if both specs have one.
func (r *route) ovnConfigs() (from, to *operv1.OVNKubernetesConfig, both bool) {
	both = r.samePlugin() && r.goal.DefaultNetwork.Type == operv1.NetworkTypeOVNKubernetes
	return r.plan.Goal().DefaultNetwork.OVNKubernetesConfig, r.goal.DefaultNetwork.OVNKubernetesConfig, both
}

// hostsPlugin is the plugin that the MCO sets hosts up for.
func hostsPlugin(spec *operv1.NetworkSpec) string {
	if spec.Migration != nil && spec.Migration.NetworkType != "" {
		return spec.Migration.NetworkType
	}
	return string(spec.DefaultNetwork.Type)
}

// directStep goes straight to a spec, and waits for machines only where the change reaches them.
func (r *route) directStep(summary string, from, to *operv1.NetworkSpec) Step {
	step := Step{Summary: summary, Spec: to}
	if from == nil || r.Facts.NoMachineConfigOperator {
		return step
	}
	if dual := config.DualStack(to); dual != config.DualStack(from) {
		step.Machines.DualStack = &dual
	}
	// A third-party plugin publishes its own type, in its own time.
	if hostsPlugin(from) != hostsPlugin(to) && !config.ThirdParty(to) {
		step.Machines.NetworkType = hostsPlugin(to)
	}
	step.Reboots = !step.Machines.IsZero()
	return step
}

// Recheck returns the plan that checks the applied spec afresh and changes nothing.
// It gives a cluster a good ending again once a refused edit has been undone.
func (p Plan) Recheck() Plan {
	p.Kind, p.Steps = Update, []Step{{Summary: "Confirm the current configuration", Spec: p.From}}
	return p
}
