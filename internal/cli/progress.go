package cli

import (
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cli/ui"
	"github.com/cnoctl/cnoctl/internal/kube/login"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
)

// progress shows a workflow and, when the connection fails, says where the workflow stands and what to run.
type progress struct {
	ui.Progress
	login *login.Login
	// id is empty for a workflow that the operator has yet to start.
	id   string
	next string

	last     *control.Workflow
	troubled bool
}

func (a *app) newProgress(ref control.WorkflowRef) *progress {
	next := carryOnHint
	if ref.Addons {
		next = watchHint // only the operator advances those
	}
	return &progress{Progress: ui.NewProgress(a.Err, a.screenSize, time.Now), login: a.login, id: ref.ID, next: next}
}

func (p *progress) Show(st *control.Status) {
	if news := abortNews(p.last, st.Workflow); news != "" {
		p.Say(news)
	}
	p.last, p.troubled = st.Workflow, false
	if p.login != nil {
		if news := p.login.TakeNews(); news != "" {
			p.Say(news)
		}
	}
	p.Progress.Show(st)
}

// abortNews tells of an abort between two readings, which can only be someone else's.
func abortNews(before, now *control.Workflow) string {
	switch {
	case before == nil || before.AbortedBy != "" || before.Phase.Ended():
		return ""
	case now.AbortedBy != "":
		return fmt.Sprintf("Workflow %s was aborted by %s at step %d; the steps that follow undo it",
			now.ID, now.AbortedBy, now.Record.Abort.Step)
	case now.Phase == machine.Aborted:
		return fmt.Sprintf("Workflow %s was %s", now.ID, now.Record.Message)
	}
	return ""
}

func (p *progress) Trouble(err error) {
	// The API server is away in many a reboot, and the last lines then show the place well enough.
	worthSaying := p.last == nil || apierrors.IsUnauthorized(err)
	if worthSaying && !p.troubled {
		p.troubled = true
		p.Say(fmt.Sprintf("%s. Should this command end, %s", p.place(), p.next))
	}
	p.Progress.Trouble(err)
}

func (p *progress) place() string {
	switch wf := p.last; {
	case wf != nil:
		return fmt.Sprintf("Workflow %s was last seen at step %d/%d, %s", wf.ID, wf.Step, wf.Steps, ui.Doing(wf.Phase))
	case p.id != "":
		return fmt.Sprintf("Workflow %s is on record", p.id)
	}
	return "The change is on record"
}

// stoppedBy adds the workflow's place, and the next command, to the error that ended the following.
func (p *progress) stoppedBy(err error) error {
	if !errors.Is(err, store.ErrNotOnRecord) {
		return fmt.Errorf("%w\n%s. Once that is put right, %s", err, p.place(), p.next)
	}
	err = fmt.Errorf("%w: its records were deleted, or etcd was restored", err)
	const next = "Reboots that have begun go on. See where the cluster stands with: cnoctl status"
	if p.last == nil {
		return fmt.Errorf("%w\n%s", err, next)
	}
	return fmt.Errorf("%w\n%s. %s", err, p.place(), next)
}
