// Package control is what cnoctl does to a cluster: plan a change, submit it and follow it.
//
// A change is submitted by writing its workflow record, with the very plan that
// the user saw. Whoever holds the lease then advances it.
package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/cnoctl/cnoctl/internal/access"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
)

// Session is a connection to a cluster whose operator is known.
type Session struct {
	// Reason is why the user pauses, resumes or aborts; empty if they have not said.
	Reason string
	// User is put on record in place of whoever is logged in, if it is set.
	User     string
	Cluster  *cluster.Cluster
	Operator cluster.Operator

	config  *rest.Config
	backend backend
}

// Open connects to a cluster and finds out which operator it runs.
func Open(ctx context.Context, config *rest.Config) (*Session, error) {
	c, err := cluster.ConnectUntil(ctx, config)
	if err != nil {
		return nil, err
	}
	return Attach(ctx, c, config)
}

// Attach is Open over a connection that exists. The config names it in messages, and serves Follow's watches.
func Attach(ctx context.Context, c *cluster.Cluster, config *rest.Config) (s *Session, err error) {
	s = &Session{Cluster: c, config: config}
	s.Operator, err = c.Detect(ctx)
	if kube.Unreachable(err) {
		return nil, &unreachableError{host: config.Host, cause: innermost(err)}
	}
	if apierrors.IsForbidden(err) {
		missing := s.require(ctx, access.Read())
		// Whoever has logged in may ask for their permissions.
		if apierrors.IsForbidden(missing) {
			return nil, fmt.Errorf("the cluster at %s refuses every request, as it does with no login; log in with: oc login", config.Host)
		}
		return nil, cmp.Or(missing, err)
	}
	s.backend = backendFor(s.Operator.Mode)
	return s, err
}

// Authorize refuses a user who lacks a permission that a change needs, before anything is written.
func (s *Session) Authorize(ctx context.Context, change Change) error {
	rules := slices.Concat(access.Read(), access.Submit(), s.backend.Permissions())
	if change.Steers {
		rules = append(rules, access.PausePools())
	}
	if change.Force {
		rules = append(rules, access.ForceReset()...)
	}
	return s.require(ctx, rules)
}

func (s *Session) require(ctx context.Context, rules []access.Rule) error {
	missing, err := access.Missing(ctx, s.Cluster.Live, rules)
	if len(missing) > 0 {
		return &Refused{Reason: "you lack these permissions:", Details: missing, Cause: names.CauseMissingPermission}
	}
	return err
}

// unreachableError is a first request that got no answer. Its cause alone may not show that, as with a bad certificate.
type unreachableError struct {
	host  string
	cause error
}

func (e *unreachableError) Error() string {
	return fmt.Sprintf("cannot reach the cluster at %s: %v", e.host, e.cause)
}

func (e *unreachableError) Unwrap() error { return e.cause }

func innermost(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// read reads a cluster that has a network configuration.
func (s *Session) read(ctx context.Context) (*cluster.View, error) {
	view, err := s.Cluster.Read(ctx)
	if err != nil {
		return nil, err
	}
	if view.Config == nil && view.Operator == nil {
		return nil, fmt.Errorf("the cluster at %s has no Network object named cluster; is it an OpenShift cluster?", s.config.Host)
	}
	interruption, err := s.backend.Interruption(ctx, s.Cluster, view)
	if interruption != nil {
		view.Records.Current.Blocked = interruption
	}
	return view, err
}

// Refused is the error for a change that must not start. Nothing has been written.
type Refused struct {
	Reason string
	// Details has a line for each finding.
	Details []string
	// Cause is one of the causes in package names, where a program has to tell this refusal from others.
	Cause string
}

func (r *Refused) over(cause string) *Refused {
	r.Cause = cause
	return r
}

func (r *Refused) Error() string { return r.Reason }

// RefusalDetails lets the commands recognize a refusal without importing this package.
func (r *Refused) RefusalDetails() []string { return r.Details }

func refused(format string, args ...any) *Refused {
	return &Refused{Reason: fmt.Sprintf(format, args...)}
}
