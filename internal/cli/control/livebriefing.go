package control

import (
	"fmt"
	"slices"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/internal/workflow/schedule"
	"github.com/cnoctl/cnoctl/migrations"
)

// liveNotices says what a live change means for the pods on a cluster.
func liveNotices(plan migrations.Plan) []string {
	notices := []string{"The MTU changes inside running pods. None is restarted for it, and their connections stay open."}
	if restarts := restartsPerNode(plan); restarts > 0 {
		notices = append(notices, fmt.Sprintf("%s restarts %s on each node. Running pods keep their network meanwhile, "+
			"but a new pod on that node waits until it is back.", names.OVNNode, terminal.Times(restarts)))
	}
	return append(notices,
		"A program that has read its interface's MTU once keeps that figure until it restarts. "+
			"An open TCP connection does not grow its segments after a rise.",
		"Each node needs room for two more pods, which run as root on the host's network and enter the pods' network namespaces.",
		"The machine config pools are paused for part of the change, which holds back any other MachineConfig.")
}

// liveCommands returns what the live step with an index does by hand. Patches are the step's edits of the spec.
func liveCommands(plan migrations.Plan, i int, pools []schedule.Pool, patches []string) (commands []string) {
	step := plan.Steps[i]
	if step.Takes(migrations.ReleasePools) {
		return append([]string{"# Wait until every pool targets a config without the migration."}, pauseCommands(pools, false)...)
	}
	alreadyPaused := i > 0 && plan.Steps[i-1].Takes(migrations.HoldPools)
	if step.Takes(migrations.HoldPools) && !alreadyPaused {
		commands = pauseCommands(pools, true)
	}
	if dropsMigration(plan, i) {
		commands = append(commands, "# Wait until every pool targets a config with the migration.")
	}
	commands = append(commands, patches...)
	if step.Takes(migrations.RestartPlugin) {
		return append(commands,
			"# Once ConfigMap "+names.OVNConfig+" has changed, for a few nodes at a time, each Ready before the next:",
			"oc -n "+names.OVNNamespace+" delete pod -l app="+names.OVNNode+` --field-selector spec.nodeName="$NODE"`)
	}
	if len(patches) > 0 {
		return commands
	}
	return append(commands, podCommands(step)...)
}

func dropsMigration(plan migrations.Plan, i int) bool {
	before := plan.SpecAfter(i)
	return before != nil && before.Migration != nil && plan.Steps[i].Spec.Migration == nil
}

// podCommands show the one thing that a stage without an edit changes in each pod.
func podCommands(step migrations.Step) []string {
	const everywhere = "# On every node, for the network namespace of each pod, and of each that starts meanwhile:"
	pods := step.Actions[slices.IndexFunc(step.Actions, func(a migrations.Action) bool { return a.Kind == migrations.SetPods })]
	if pods.Cap != 0 && pods.Link != 0 {
		return []string{everywhere,
			fmt.Sprintf(`ip -n "$NETNS" link set eth0 mtu %d`, pods.Link),
			fmt.Sprintf(`ip link set "$HOST_END" mtu %d`, pods.Link)}
	}
	return []string{everywhere,
		fmt.Sprintf(`ip -n "$NETNS" route change $ROUTE mtu %d    # for each route on eth0, with "mtu lock" in IPv6`, pods.Cap),
		"# Do the same to the host's link route on ovn-k8s-mp0."}
}
