package control

import (
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
	"github.com/cnoctl/cnoctl/internal/workflow/commit"
)

// DirectEdits are the edits that Submit writes itself, which no workflow records.
func (p *Proposal) DirectEdits() (direct commit.Direct, err error) {
	if len(p.Direct) == 0 {
		return direct, nil
	}
	if p.view.Config != nil {
		if direct.ClusterConfig, err = specdiff.Patch(&p.view.Config.Spec, p.directClusterConfig()); err != nil {
			return direct, err
		}
	}
	if p.editsOperatorConfigDirectly() {
		direct.OperatorConfig, err = specdiff.MinimalPatch(&p.view.Operator.Spec, p.desired, identical)
	}
	return direct, err
}

// AddCommit works out what to commit after the workflow, which may be nil.
func (w *Workflow) AddCommit(direct commit.Direct) (err error) {
	if w != nil {
		w.Commit, err = commit.Of(w.Record, direct)
	}
	return err
}
