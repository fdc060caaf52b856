// Package controllers runs the controllers that work beside the network loop: it wakes them, and collects their faults.
package controllers

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/machine"
)

// resync is the safety net under the watches. It also notices certificates that are due.
const resync = 10 * time.Minute

// Controller brings one part of the cluster in line.
type Controller struct {
	Name string
	// Cause is Degraded's reason once Sync has failed for longer than Grace.
	Cause   string
	Watches []Watch
	// Sync writes only what differs. It may ask to run again sooner than a watch would wake it.
	Sync func(context.Context) (again time.Duration, err error)
}

// Fault is an error that a person must put right. It is reported at once.
type Fault machine.Mark

func (f *Fault) Error() string { return f.Message }

// Faults holds each controller's present fault. The zero value is ready, and safe for concurrent use.
type Faults struct {
	mu     sync.Mutex
	marks  map[string]machine.Mark
	notify func()
}

// Notify has wake called whenever a fault appears, changes or clears.
func (f *Faults) Notify(wake func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.notify = wake
}

// Set records a controller's fault; nil clears it.
func (f *Faults) Set(controller string, mark *machine.Mark) {
	f.mu.Lock()
	defer f.mu.Unlock()
	before := f.marks[controller]
	if f.marks == nil {
		f.marks = map[string]machine.Mark{}
	}
	if mark == nil {
		delete(f.marks, controller)
	} else {
		f.marks[controller] = *mark
	}
	if f.notify != nil && f.marks[controller] != before {
		f.notify()
	}
}

// First returns the fault of the first controller by name, or nil if none has one.
func (f *Faults) First() *machine.Mark {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.marks) == 0 {
		return nil
	}
	return new(f.marks[slices.Min(slices.Collect(maps.Keys(f.marks)))])
}

// Reconciler runs the controller and keeps its entry in faults up to date.
func (c Controller) Reconciler(faults *Faults, now func() time.Time) reconcile.Reconciler {
	var grace GraceTimer
	return reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
		again, err := c.Sync(ctx)
		if again <= 0 {
			again = resync
		}
		fault, needsAPerson := errors.AsType[*Fault](err)
		if err == nil || needsAPerson {
			grace.Reset()
			faults.Set(c.Name, (*machine.Mark)(fault))
			return reconcile.Result{RequeueAfter: again}, nil
		}
		// Neither says anything about this controller.
		if kube.Unreachable(err) || apierrors.IsConflict(err) {
			grace.Reset()
		}
		left := grace.Failing(now())
		if left == 0 {
			faults.Set(c.Name, &machine.Mark{Cause: c.Cause, Message: err.Error()})
		}
		return reconcile.Result{}, err
	})
}
