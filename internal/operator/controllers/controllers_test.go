package controllers

import (
	"context"
	"errors"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func TestAFailureDegradesAfterTheGraceAndAFaultAtOnce(t *testing.T) {
	var (
		faults Faults
		result error
		wakes  int
	)
	now, refused := time.Unix(1e9, 0), errors.New("refused")
	faults.Notify(func() { wakes++ })
	c := Controller{Name: "c", Cause: "Slow", Sync: func(context.Context) (time.Duration, error) { return 0, result }}
	r := c.Reconciler(&faults, func() time.Time { return now })
	for i, step := range []struct {
		after time.Duration
		err   error
		cause string
		wakes int
	}{
		{0, refused, "", 0}, {Grace - time.Second, refused, "", 0}, {time.Second, refused, "Slow", 1}, {time.Hour, refused, "Slow", 1},
		{0, nil, "", 2}, {time.Hour, refused, "", 2}, {time.Hour, context.Canceled, "", 2}, {0, &Fault{Cause: "Bad"}, "Bad", 3},
	} {
		now, result = now.Add(step.after), step.err
		_, err := r.Reconcile(t.Context(), reconcile.Request{})
		cause := ""
		if mark := faults.First(); mark != nil {
			cause = mark.Cause
		}
		if retried := step.err != nil && step.cause != "Bad"; cause != step.cause || wakes != step.wakes || (err != nil) != retried {
			t.Errorf("step %d: cause %q, %d wakes, error %v; want %+v", i, cause, wakes, err, step)
		}
	}
}
