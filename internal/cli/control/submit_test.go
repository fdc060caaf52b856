package control_test

import (
	"errors"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
)

func TestSubmitRecordsAnApprovedWorkflowOnce(t *testing.T) {
	w := newWorld(t)
	change := mtu(1354)
	change.PauseAfterStep = true
	confirmed := w.propose(change)
	first, err := w.Submit(w.ctx, confirmed)
	w.must(err)
	stored := w.workflow()
	if stored.ID != first.ID || !stored.Approved || !stored.PauseAfterStep || stored.Plan.Len() != confirmed.Plan.Len() {
		t.Errorf("stored %+v", stored)
	}
	w.writesNothing(func() {
		second, err := w.Submit(w.ctx, confirmed)
		w.must(err)
		if second.ID != first.ID {
			t.Errorf("the same proposal gave workflow %s and then %s", first.ID, second.ID)
		}
	})
}

func TestSubmitRefusesAPlanThatIsOutOfDate(t *testing.T) {
	w := newWorld(t)
	confirmed := w.propose(mtu(1354))
	w.editByHand(`{"logLevel":"Debug"}`)
	w.writesNothing(func() {
		_, err := w.Submit(w.ctx, confirmed)
		w.expectRefusal(err, "has changed since the plan was shown")
	})
}

func TestSubmitRefusesAnObstacleThatAroseAfterThePlanWasShown(t *testing.T) {
	w := newWorld(t)
	confirmed := w.propose(mtu(1354))
	w.before = denyEdits
	w.writesNothing(func() {
		_, err := w.Submit(w.ctx, confirmed)
		w.expectRefusal(err, "the policy says no")
	})
}

func TestSubmitTriesAgainAfterALostRace(t *testing.T) {
	w := newWorld(t)
	raced := false
	w.before = func(r memory.Request) error {
		if raced || !r.Writes() {
			return nil
		}
		raced = true
		return apierrors.NewConflict(schema.GroupResource{Resource: "configmaps"}, r.Key.Name, errors.New("changed"))
	}
	id := w.start(mtu(1354))
	if !raced || w.workflow().ID != id {
		t.Errorf("raced: %t; workflow %s is on record, want %s", raced, w.workflow().ID, id)
	}
}

func TestAuthorizeNamesWhatAReaderLacks(t *testing.T) {
	w := newWorld(t)
	w.must(w.Authorize(w.ctx, mtu(1354)))
	w.readOnly = true
	w.expectRefusal(w.Authorize(w.ctx, mtu(1354)), "configmaps")
}

// denyEdits is an admission policy against any edit of a Network object's spec.
func denyEdits(r memory.Request) error {
	if r.Verb == "patch" && r.Kind.Kind == "Network" && !r.Status {
		return apierrors.NewForbidden(schema.GroupResource{Resource: "networks"}, r.Key.Name, errors.New("the policy says no"))
	}
	return nil
}
