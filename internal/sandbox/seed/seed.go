// Package seed creates the objects of a cluster that awaits its network operator.
package seed

import (
	"context"
	"fmt"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/mco"
)

// Spec describes the cluster. Nothing in it is defaulted here.
type Spec struct {
	Masters, Workers int
	// Pools gives the number of nodes in each custom pool.
	Pools map[string]int
	// Layout, if set, replaces the nodes and pools that the counts would give.
	Layout   *Layout
	HostMTU  int
	Platform configv1.PlatformType
	Version  string
	Hosted   bool
	// Templates also says whether there is an arbiter.
	Templates mco.Templates
	// RealControllers adds what the MCO's own template, render and node controllers read.
	RealControllers bool
	ClusterConfig   configv1.NetworkSpec
	OperatorConfig  *operv1.NetworkSpec
}

// Cluster creates everything, with the machines settled on their rendered
// configs. The client must read its own writes.
func Cluster(ctx context.Context, c client.Client, clk clock.PassiveClock, spec Spec) error {
	namespaces := []string{"kube-system", "openshift-network-operator", "openshift-config", "openshift-config-managed"}
	if spec.RealControllers {
		namespaces = append(namespaces, "openshift-machine-config-operator") // for their events
	}
	if spec.Layout != nil {
		namespaces = append(namespaces, spec.Layout.Namespaces...)
	}
	for _, name := range namespaces {
		if err := c.Create(ctx, &corev1.Namespace{ObjectMeta: named(name)}); client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("create namespace %s: %w", name, err)
		}
	}
	objects, err := configObjects(spec, clk.Now())
	if err != nil {
		return err
	}
	if err := createAll(ctx, c, objects); err != nil {
		return err
	}
	nodes := nodesOf(spec, clk.Now())
	if spec.Hosted {
		return createAll(ctx, c, nodes)
	}
	return machines(ctx, c, clk, spec, nodes)
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }

func createAll[T client.Object](ctx context.Context, c client.Client, objects []T) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for _, obj := range objects {
		group.Go(func() error {
			if err := create(ctx, c, obj); err != nil {
				return fmt.Errorf("create %T %s: %w", obj, obj.GetName(), err)
			}
			return nil
		})
	}
	return group.Wait()
}

// create also writes the status of the kinds that are seeded with one, which a create drops.
func create(ctx context.Context, c client.Client, obj client.Object) error {
	withStatus := obj.DeepCopyObject().(client.Object)
	if err := c.Create(ctx, obj); err != nil {
		return err
	}
	switch obj.(type) {
	case *configv1.Infrastructure, *configv1.FeatureGate, *configv1.ClusterVersion, *configv1.ClusterOperator:
		withStatus.SetResourceVersion(obj.GetResourceVersion())
		return c.Status().Update(ctx, withStatus)
	}
	return nil
}

func condition(kind configv1.ClusterStatusConditionType, status configv1.ConditionStatus, now time.Time) configv1.ClusterOperatorStatusCondition {
	return configv1.ClusterOperatorStatusCondition{Type: kind, Status: status, LastTransitionTime: metav1.NewTime(now)}
}
