package control

import (
	"cmp"
	"context"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/configfile"
	"github.com/cnoctl/cnoctl/internal/driver/operands"
	"github.com/cnoctl/cnoctl/internal/release"
	"github.com/cnoctl/cnoctl/internal/release/objectdiff"
	"github.com/cnoctl/cnoctl/migrations"
	"github.com/cnoctl/cnoctl/render"
)

// FromFile returns the change that a file asks for.
func FromFile(file *configfile.File) (Change, error) {
	if len(file.Faults) > 0 {
		return Change{}, &migrations.Refusal{Verdict: string(config.Invalid), Faults: file.Judge(nil, config.Cluster{}).Errors}
	}
	if err := checkAsked(file.Change); err != nil {
		return Change{}, err
	}
	return Change{file: file, Edit: func(spec *operv1.NetworkSpec, _ uint32) error {
		base := spec
		if file.Operator != nil && file.Operator.Whole {
			base = &operv1.NetworkSpec{
				OperatorSpec: operv1.OperatorSpec{ManagementState: spec.ManagementState, ObservedConfig: spec.ObservedConfig},
			}
		}
		merged, _, err := file.Onto(base, nil)
		if err != nil {
			return err
		}
		if faults := file.MachineFaults(merged); len(faults) > 0 {
			return &migrations.Refusal{Verdict: string(config.Invalid), Faults: faults}
		}
		*spec = *merged
		return nil
	}}.with(file.Change), nil
}

// resolved applies a JSON Patch to the cluster's objects once, since a proposal tries its edit on several specs.
func (c Change) resolved(view *cluster.View) (Change, error) {
	if c.file == nil || view.Operator == nil {
		return c, nil
	}
	var current *configv1.NetworkSpec
	if view.Config != nil {
		current = &view.Config.Spec
	}
	file := c.file.Resolved(config.Merge(current, &view.Operator.Spec), current)
	if file == c.file {
		return c, nil
	}
	if len(file.Faults) > 0 {
		return c, &migrations.Refusal{Verdict: string(config.Invalid), Faults: file.Faults}
	}
	resolved, err := FromFile(file)
	c.file, c.Edit = resolved.file, resolved.Edit
	return c, err
}

// clusterConfig returns the cluster config as it should read beside the desired operator config.
func (c Change) clusterConfig(current *configv1.NetworkSpec, desired *operv1.NetworkSpec) (*configv1.NetworkSpec, error) {
	if c.file != nil {
		var err error
		if _, current, err = c.file.Onto(nil, current); err != nil {
			return nil, err
		}
	}
	return config.WithPools(current, desired), nil
}

// examine adds what a file's author wants to know beyond the steps: the API server's opinion, and the objects touched.
func (s *Session) examine(ctx context.Context, p *Proposal) error {
	for _, warning := range p.change.file.Warnings {
		p.Plan.Warnings = append(p.Plan.Warnings, warning.String())
	}
	if err := s.dryRun(ctx, p); apierrors.IsInvalid(err) {
		return refused("the API server would refuse this: %v", innermost(err))
	} else if apierrors.IsForbidden(err) {
		// For a plan with steps, the preflight asks again, and tells a webhook from a missing permission.
		if p.Plan.Len() == 0 {
			p.warn(fmt.Sprintf("the API server would not try this edit: %v", innermost(err)))
		}
	} else if err != nil {
		return err
	}
	// Which images and which address these are changes nothing about what differs.
	anyRelease := release.Release{Images: render.ImagesFrom(func(string) string { return "" }), APIServerHost: "api"}
	facts, err := operands.ReadFacts(ctx, s.Cluster, p.view, anyRelease)
	if err != nil {
		return err
	}
	factsAfter := facts
	factsAfter.Diagnostics = p.desiredCluster.NetworkDiagnostics
	if p.Effects, err = objectdiff.Of(p.Plan, facts, factsAfter); err != nil {
		p.Plan.Warnings = append(p.Plan.Warnings, fmt.Sprintf("the objects that change cannot be listed: %v", err))
	}
	return nil
}

func (s *Session) dryRun(ctx context.Context, p *Proposal) error {
	trial := *p.view
	return cmp.Or(
		s.Cluster.EditOperatorConfig(ctx, &trial, p.desired, client.DryRunAll),
		s.Cluster.EditClusterConfig(ctx, &trial, p.desiredCluster, client.DryRunAll),
	)
}
