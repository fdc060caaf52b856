package control

import (
	"context"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
)

// Some edits need no workflow, because they leave the applied spec as it is: fields
// that only the cluster config has, managementState, and the undoing of an edit
// that was refused or awaits approval. cnoctl writes those itself.

// directClusterConfig is the cluster config with every change but those that the plan's steps make.
func (p *Proposal) directClusterConfig() *configv1.NetworkSpec {
	if p.Plan.Len() == 0 || p.view.Config == nil {
		return p.desiredCluster
	}
	return config.WithPools(p.desiredCluster, config.Merge(&p.view.Config.Spec, nil))
}

// editsOperatorConfigDirectly reports whether there is an edit to make, and no step to make it.
func (p *Proposal) editsOperatorConfigDirectly() bool {
	written := &p.view.Operator.Spec
	matchesApplied := config.Equivalent(config.Defaulted(written, p.Plan.From, config.Cluster{}), p.Plan.From)
	needsEdit := !matchesApplied || written.ManagementState != p.desired.ManagementState
	return p.Plan.Len() == 0 && needsEdit
}

func (p *Proposal) findDirect() (err error) {
	if p.view.Config != nil {
		if p.Direct, err = specdiff.Changes(&p.view.Config.Spec, p.directClusterConfig()); err != nil {
			return err
		}
	}
	if !p.editsOperatorConfigDirectly() {
		return nil
	}
	changes, err := specdiff.Changes(&p.view.Operator.Spec, p.desired)
	for _, change := range changes {
		if !slices.ContainsFunc(p.Direct, func(c specdiff.Change) bool { return c.Field == change.Field }) {
			p.Direct = append(p.Direct, change)
		}
	}
	return err
}

func (s *Session) writeDirect(ctx context.Context, p *Proposal) error {
	if err := s.Cluster.EditClusterConfig(ctx, p.view, p.directClusterConfig()); err != nil {
		return err
	}
	if !p.editsOperatorConfigDirectly() {
		return nil
	}
	_, err := s.Cluster.Edit(ctx, p.view, p.desired)
	return err
}

// checkNothingDirect refuses a file that the running workflow meets in all but its direct edits, which would else be dropped.
func (p *Proposal) checkNothingDirect() error {
	if p.change.file == nil || p.view.Config == nil {
		return nil
	}
	written, err := p.edit()
	if err != nil {
		return err
	}
	changes, err := specdiff.Changes(&p.view.Config.Spec, config.WithPools(p.desiredCluster, written))
	if err != nil {
		return err
	}
	if len(changes) == 0 && p.desired.ManagementState == written.ManagementState {
		return nil
	}
	return refused("workflow %s is under way; apply this file once it has ended, or make the edit with oc", p.view.Records.Current.ID)
}

func (p *Proposal) editsClusterConfig() bool {
	return p.view.Config != nil && !equality.Semantic.DeepEqual(p.desiredCluster, &p.view.Config.Spec)
}
