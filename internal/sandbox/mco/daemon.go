package mco

import (
	"context"
	"errors"
	"fmt"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox/oracle"
	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

type daemon struct {
	sim.Env
	ledger   *oracle.Ledger
	machines map[string]*machine
	boots    int
}

// Daemon is hop 5: every Linux machine, and the daemon on it. Each step moves a
// node on by at most one stage.
func Daemon(env sim.Env, ledger *oracle.Ledger) *sim.Loop {
	d := &daemon{Env: env, ledger: ledger}
	return sim.NewLoop(env, sim.HopDaemon, sim.On(&corev1.Node{}, &mcfgv1.MachineConfig{}), d.sync)
}

// StageOf returns the stage that the node's object shows, or "" at rest and
// while it waits for a drain or an uncordon.
func StageOf(node *corev1.Node) sim.Stage {
	a := node.Annotations
	request := a[DesiredDrain]
	switch {
	case !sim.KubeletRuns(node):
		return sim.StageRebooting
	case a[CurrentConfig] == "":
		return sim.StageJoining
	case request != a[LastAppliedDrain]:
		return ""
	case strings.HasPrefix(request, drainPrefix) && a[PostConfigAction] == "":
		return sim.StageDrained
	case strings.HasPrefix(request, drainPrefix):
		return sim.StageBack
	case request != "" && request != uncordonPrefix+a[CurrentConfig]:
		return sim.StageUncordoned
	case a[DesiredConfig] != a[CurrentConfig]:
		return sim.StagePicked
	}
	return ""
}

func (d *daemon) sync(ctx context.Context, pass *sim.Pass) error {
	nodes, err := sim.Nodes(ctx, d.Client)
	if err != nil {
		return err
	}
	errs := []error{d.takeCensus(ctx, pass, nodes)}
	for _, node := range nodes {
		if m := d.machines[node.Name]; m != nil {
			errs = append(errs, d.syncNode(ctx, pass, node, m))
		}
	}
	return errors.Join(errs...)
}

func (d *daemon) syncNode(ctx context.Context, pass *sim.Pass, node *corev1.Node, m *machine) error {
	switch {
	case !m.downSince.IsZero():
		return d.whileDown(ctx, pass, node, m)
	case pass.RebootsAsked[node.Name] > m.rebootsServed:
		m.rebootsServed++
		return d.powerOff(ctx, pass, node, m)
	case m.disk.Config == "" || !sim.KubeletRuns(node):
		return nil
	}
	stage := StageOf(node)
	fault, err := d.fault(ctx, pass, node, stage)
	switch {
	case err != nil:
		return err
	case fault != "" && (!isDegraded(node) || node.Annotations[Reason] != fault):
		return annotate(ctx, d.Client, node, map[string]string{State: stateDegraded, Reason: fault})
	case fault != "":
		return nil
	case isDegraded(node):
		state := stateWorking
		if node.Annotations[DesiredDrain] == uncordonPrefix+node.Annotations[CurrentConfig] {
			state = stateDone
		}
		return annotate(ctx, d.Client, node, map[string]string{State: state, Reason: ""})
	case stage == "" || stage == pass.HeldNode[node.Name]:
		return nil
	}
	return d.leave(ctx, pass, node, m, stage)
}

// fault returns the reason for which the node's daemon cannot go on, if any.
func (d *daemon) fault(ctx context.Context, pass *sim.Pass, node *corev1.Node, stage sim.Stage) (string, error) {
	if reason := pass.NodeFault[node.Name]; reason != "" {
		return reason, nil
	}
	held, err := d.drainMayBeHeld(ctx, pass, node)
	if err != nil {
		return "", err
	}
	if held && pass.Lasted("drain/"+node.Name, d.Delays.DrainTimeout) {
		return fmt.Sprintf("failed to drain node: %s after 1 hour. Please see machine-config-controller logs for more information", node.Name), nil
	}
	if stage != sim.StagePicked && stage != sim.StageDrained {
		return "", nil
	}
	_, err = loadImage(ctx, d.Client, targetOf(node))
	if unusable, ok := errors.AsType[unusableConfig](err); ok {
		return unusable.Error(), nil
	}
	return "", err
}

// drainMayBeHeld reports whether the node awaits a drain that is blocked, or that needs a budget's leave.
func (d *daemon) drainMayBeHeld(ctx context.Context, pass *sim.Pass, node *corev1.Node) (bool, error) {
	request := node.Annotations[DesiredDrain]
	if draining := strings.HasPrefix(request, drainPrefix) && request != node.Annotations[LastAppliedDrain]; !draining {
		return false, nil
	}
	if blocked := pass.BlockedDrain[node.Name]; blocked || d.Kubelets != nil {
		return blocked, nil
	}
	guarded, err := guardedPods(ctx, d.Client, node.Name)
	return len(guarded) > 0, err
}

// targetOf returns the config a node is moving to. Once it has asked for a
// drain it finishes with that one, even if desiredConfig moves on.
func targetOf(node *corev1.Node) string {
	if target, ok := strings.CutPrefix(node.Annotations[DesiredDrain], drainPrefix); ok {
		return target
	}
	return node.Annotations[DesiredConfig]
}

// leave makes the write that ends a stage.
func (d *daemon) leave(ctx context.Context, pass *sim.Pass, node *corev1.Node, m *machine, stage sim.Stage) error {
	switch {
	case stage == sim.StageDrained:
		return d.writeFilesAndReboot(ctx, pass, node, m)
	case stage == sim.StageBack:
		return annotate(ctx, d.Client, node, map[string]string{DesiredDrain: uncordonPrefix + m.disk.Config})
	case !pass.Due(node.Name, d.Delays.Daemon):
		return nil
	case stage == sim.StageJoining:
		return annotate(ctx, d.Client, node, SettledOn(m.disk.Config))
	case stage == sim.StagePicked:
		return d.begin(ctx, node, m)
	}
	return annotate(ctx, d.Client, node, map[string]string{CurrentConfig: m.disk.Config, State: stateDone, Reason: "", PostConfigAction: ""})
}

func (d *daemon) begin(ctx context.Context, node *corev1.Node, m *machine) error {
	target, err := loadImage(ctx, d.Client, targetOf(node))
	if err != nil {
		return err
	}
	request := drainPrefix + target.Config
	if !m.disk.needsRebootFor(target) {
		m.disk, request = target, uncordonPrefix+target.Config
	}
	next := map[string]string{State: stateWorking, DesiredDrain: request}
	if len(d.machines) == 1 {
		// A single node is neither drained nor cordoned.
		next[LastAppliedDrain] = request
	}
	return annotate(ctx, d.Client, node, next)
}

func (d *daemon) writeFilesAndReboot(ctx context.Context, pass *sim.Pass, node *corev1.Node, m *machine) error {
	target, err := loadImage(ctx, d.Client, targetOf(node))
	if err != nil {
		return err
	}
	if err := annotate(ctx, d.Client, node, map[string]string{PostConfigAction: "Rebooting"}); err != nil {
		return err
	}
	m.disk = target
	return d.powerOff(ctx, pass, node, m)
}
