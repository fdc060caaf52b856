package control

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/networkchange"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
	"github.com/cnoctl/cnoctl/migrations"
)

// Save returns a proposal as a NetworkChange that is tied to this cluster and this plan. It writes nothing.
func (s *Session) Save(ctx context.Context, p *Proposal) (*networkchange.NetworkChange, error) {
	if p.Running != nil {
		return nil, refused("workflow %s is already making this change, so there is nothing to save", p.Running.ID)
	}
	cluster, err := s.Identify(ctx)
	if err != nil {
		return nil, err
	}
	plan, err := p.outline()
	if err != nil {
		return nil, err
	}
	edit, err := p.savedEdit()
	if err != nil {
		return nil, err
	}
	name, err := p.savedName(plan)
	if err != nil {
		return nil, err
	}
	change := p.change
	spec := networkchange.Spec{
		Edit: edit, Hosts: networkchange.Hosts{MTU: change.Hosts.MTU}, Ticket: change.Ticket,
		Schedule: networkchange.Schedule{PoolOrder: p.Schedule.Order, HoldAfter: p.Schedule.HoldAfter, Windows: p.Schedule.Windows},
		Options: networkchange.Options{
			PauseAfterStep: change.PauseAfterStep, FewestReboots: change.FewestReboots, IgnoreBudgets: change.IgnoreBudgets,
			HostMTU: change.HostMTU, SkipProofs: change.SkipProofs, Force: change.Force, EvenIfMigrating: change.EvenIfMigrating,
			Live: change.Live,
		},
		MadeFor: &networkchange.MadeFor{Cluster: *cluster, Plan: plan},
	}
	if change.Schedule.NodeTime != 0 {
		spec.Schedule.NodeTime = &metav1.Duration{Duration: change.Schedule.NodeTime}
	}
	for _, choice := range change.interfaces() {
		spec.Hosts.Interfaces = append(spec.Hosts.Interfaces, strings.TrimPrefix(choice.Pool+"="+choice.Device, "="))
	}
	return &networkchange.NetworkChange{
		TypeMeta:   metav1.TypeMeta{APIVersion: networkchange.APIVersion, Kind: networkchange.Kind},
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       spec,
	}, nil
}

// savedName is another once the network has been changed, or a change of it tried. An object runs once under
// its name, so the same change saved on a later day would otherwise count as made already.
func (p *Proposal) savedName(plan networkchange.Plan) (string, error) {
	history, err := p.view.Records.History()
	if err != nil {
		return "", err
	}
	occasion := fmt.Sprintln(plan.Digest, p.view.Operator.Generation)
	if p.view.Config != nil {
		occasion += fmt.Sprintln(p.view.Config.Generation)
	}
	if len(history) > 0 {
		occasion += history[0].ID
	}
	return fmt.Sprintf("%s-%.3x", strings.ToLower(plan.Kind), sha256.Sum256([]byte(occasion))), nil
}

// savedEdit is what leads from the two specs as they read now to the desired ones.
func (p *Proposal) savedEdit() (edit networkchange.Edit, err error) {
	written := &p.view.Operator.Spec
	if current := p.view.Config; current != nil {
		written = config.Merge(&current.Spec, written)
		// The operator config's patch has the pools and the type.
		patch, err := specdiff.Patch(config.WithPools(&current.Spec, p.desired), p.desiredCluster)
		if err != nil {
			return edit, err
		}
		edit.ClusterConfig = rawOrNil(patch)
	}
	patch, err := specdiff.MinimalPatch(written, p.desired, identical)
	edit.OperatorConfig = rawOrNil(patch)
	return edit, err
}

func identical(a, b *operv1.NetworkSpec) bool { return equality.Semantic.DeepEqual(a, b) }

func rawOrNil(patch json.RawMessage) *runtime.RawExtension {
	if patch == nil {
		return nil
	}
	return &runtime.RawExtension{Raw: patch}
}

// outline is a proposal's plan as a NetworkChange keeps it.
func (p *Proposal) outline() (networkchange.Plan, error) {
	outline := networkchange.Plan{Kind: string(p.Plan.Kind)}
	from, err := specdiff.Patch(nil, p.Plan.From)
	if err != nil {
		return outline, err
	}
	outline.From = rawOrNil(from)
	for i, step := range p.Plan.Steps {
		patch, err := specdiff.Patch(p.Plan.SpecAfter(i), step.Spec)
		if err != nil {
			return outline, err
		}
		saved := networkchange.Step{Summary: step.Summary, Reboots: step.Reboots, Patch: rawOrNil(patch)}
		for _, proof := range step.Proofs {
			saved.Proofs = append(saved.Proofs, string(proof.Name))
		}
		outline.Steps = append(outline.Steps, saved)
	}
	for _, edit := range p.Direct {
		outline.DirectEdits = append(outline.DirectEdits, fmt.Sprintf("%s: %s -> %s", edit.Field, orUnset(edit.From), orUnset(edit.To)))
	}
	for _, pool := range p.Pools {
		outline.Pools = append(outline.Pools, networkchange.Pool{Name: pool.Name, Nodes: pool.Nodes, AtOnce: pool.AtOnce})
	}
	outline.Digest, err = digestOfSteps(p.Plan)
	return outline, err
}

// digestOfSteps covers the steps' instructions, but for their specs, which are compared field by field. It leaves
// out words, and the hosts' devices: a dry run starts no pod to find those, so they are known only later.
func digestOfSteps(plan migrations.Plan) (string, error) {
	steps := make([]migrations.Step, plan.Len())
	for i, step := range plan.Steps {
		step.Summary, step.Proofs = "", nil
		step.Confirm, step.NoReturn = fmt.Sprint(step.Confirm != ""), fmt.Sprint(step.NoReturn != "")
		if step.Hosts != nil {
			step.Hosts, step.MachineConfigs = &migrations.HostConfig{}, nil
		}
		for _, machines := range []*migrations.Machines{&step.Requires, &step.Targets, &step.Machines} {
			machines.Files, machines.NoFiles = nil, nil
		}
		steps[i] = step
	}
	text, err := json.Marshal(steps)
	return fmt.Sprintf("%.12x", sha256.Sum256(text)), err
}
