package stock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/workflow"
	"github.com/cnoctl/cnoctl/status"
)

// Hooks are told what a runner does. Any may be nil.
type Hooks struct {
	Metrics *status.Metrics
	// Passed is told how each pass ended, and nil once the lease is lost. It is also told why the lease cannot be taken.
	Passed func(error)
}

// Drive advances workflows whenever this identity holds the runner's lease, until the context ends.
// The cluster is one that is watching, and changed is the signal of its watches.
func Drive(
	ctx context.Context, c *cluster.Cluster, config *rest.Config, changed *kube.Signal, identity string, hooks Hooks,
) error {
	if err := watchOperands(ctx, c, config, changed); err != nil {
		return err
	}
	wake := changed.Subscribe()
	passed := func(err error) {
		if hooks.Passed != nil {
			hooks.Passed(err)
		}
	}
	lock, err := newRunnerLock(config, identity, c.ServerNow, passed)
	if err != nil {
		return err
	}
	process := ctx
	return whileLeading(ctx, lock, func(ctx context.Context) {
		// Another runner may take over, and then this one's last failure says nothing about the workflow.
		defer passed(nil)
		defer stopProving(ctx, c)
		poll := time.AfterFunc(resync, changed.Raise)
		defer poll.Stop()
		mayHaveWindows := true
		runLoop(ctx, wake, func(ctx context.Context) error {
			windowChange, err := pass(ctx, c, hooks.Metrics)
			// A pass that fails, or is cut short, may still have opened a window.
			mayHaveWindows = !windowChange.IsZero() || err != nil && mayHaveWindows
			if look := c.NextLook(); look != 0 {
				poll.Reset(look)
			} else if !windowChange.IsZero() {
				poll.Reset(windowChange.Sub(c.Now()))
			}
			return err
		}, passed)
		// A runner that has only lost the lease leaves the pools to its successor.
		if mayHaveWindows && process.Err() != nil {
			if err := workflow.CloseWindows(ctx, c); err != nil {
				log.FromContext(ctx).Error(err, "nodes may start outside their windows")
			}
		}
	})
}

// stopProving removes the pods of a proof or a sweep that an interrupt has cut short.
func stopProving(ctx context.Context, c *cluster.Cluster) {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer stop()
	_ = errors.Join(c.Prover.Stop(ctx), c.Changer.Stop(ctx)) // the next runner removes whatever is left
}

func watchOperands(ctx context.Context, c *cluster.Cluster, config *rest.Config, changed *kube.Signal) error {
	selected := cache.ByObject{Label: cluster.TrackedWorkloads()}
	informers, err := c.Informers(config, cache.Options{
		Scheme: kube.Scheme(), DefaultTransform: cache.TransformStripManagedFields(),
		ByObject: map[client.Object]cache.ByObject{&appsv1.DaemonSet{}: selected, &appsv1.Deployment{}: selected},
	})
	if err != nil {
		return err
	}
	for _, kind := range []client.Object{&appsv1.DaemonSet{}, &appsv1.Deployment{}, &configv1.ClusterOperator{}} {
		if err := kube.OnChange(ctx, informers, kind, changed.Raise); err != nil {
			return err
		}
	}
	return kube.StartInformers(ctx, informers)
}

// Pass advances the running workflow as far as it can go just now, and publishes its conditions. Metrics may be nil.
func Pass(ctx context.Context, c *cluster.Cluster, metrics *status.Metrics) error {
	_, err := pass(ctx, c, metrics)
	return err
}

// pass also returns when a window next opens or closes; zero if none does.
func pass(ctx context.Context, c *cluster.Cluster, metrics *status.Metrics) (time.Time, error) {
	view, err := c.Read(ctx)
	if err != nil {
		return time.Time{}, err
	}
	if view.Operator == nil {
		return time.Time{}, nil
	}
	// Two runners on one record would be safe, but this driver must never write our own operator's spec.
	operator, err := c.Detect(ctx)
	if err != nil {
		return time.Time{}, err
	}
	if operator.Mode != cluster.Stock {
		return time.Time{}, errors.New("this cluster does not run OpenShift's own network operator")
	}
	run := workflow.ForNetwork(c, view, metrics)
	if err := run.CloseOrphan(ctx); err != nil {
		return time.Time{}, err
	}
	if err := run.Advance(ctx, NewDriver(c, view)); err != nil {
		return run.NextWindowChange(), err
	}
	return run.NextWindowChange(), publish(ctx, c, view)
}

// ErrUnpublished marks a failure to write the workflow's conditions. They only mirror the record, so nothing waits for them.
var ErrUnpublished = errors.New("the workflow's conditions are out of date")

// publish brings the hold on cluster upgrades up to date, and then the workflow's conditions, which a follower waits for.
func publish(ctx context.Context, c *cluster.Cluster, view *cluster.View) error {
	holdErr := syncUpgradeHold(ctx, c, view)
	upgrade, upgradeErr := noticeUpgrade(ctx, c, view)
	conditions := status.WorkflowConditions(status.Snapshot{Workflow: view.Records.Current})
	for i := range conditions {
		if conditions[i].Type == status.WorkflowComplete {
			conditions[i].Message += upgrade
		}
	}
	err := c.EditOperatorStatus(ctx, view, func(s *operv1.NetworkStatus) {
		s.Conditions = kube.WithConditions(s.Conditions, conditions, c.Now())
	})
	if err := cmp.Or(err, holdErr, upgradeErr); err != nil {
		return fmt.Errorf("%w: %w", ErrUnpublished, err)
	}
	return nil
}
