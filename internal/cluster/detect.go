package cluster

import (
	"context"
	"fmt"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
)

// Mode says which operator runs a cluster's network.
type Mode string

// The two operators that cnoctl works with.
const (
	Native Mode = "native"
	Stock  Mode = "stock"
)

// Operator is the network operator that a cluster runs.
type Operator struct {
	Mode Mode
	// Alive is false once its lease is released or has run out.
	Alive bool
}

// Detect tells the operators apart by who holds their common lease and, while nobody does, by the mark that ours leaves.
func (c *Cluster) Detect(ctx context.Context) (Operator, error) {
	lease, err := kube.Find[coordinationv1.Lease](ctx, c.Live, names.Namespace, names.OperatorLease)
	if err != nil {
		return Operator{}, fmt.Errorf("reading the operator's lease: %w", err)
	}
	if holder := kube.Holder(lease); holder != "" {
		found := Operator{Mode: Stock, Alive: c.LeaseActive(lease)}
		if strings.HasSuffix(holder, names.NativeHolderSuffix) {
			found.Mode = Native
		}
		return found, nil
	}
	co, err := kube.Find[configv1.ClusterOperator](ctx, c.Live, "", names.ClusterOperator)
	if err != nil {
		return Operator{}, fmt.Errorf("reading ClusterOperator %s: %w", names.ClusterOperator, err)
	}
	if co != nil && co.Annotations[names.OperatorAnnotation] == string(Native) {
		return Operator{Mode: Native}, nil
	}
	return Operator{Mode: Stock}, nil
}

// LeaseActive reports whether a lease has a holder and has not run out, by the cluster's clock.
func (c *Cluster) LeaseActive(lease *coordinationv1.Lease) bool {
	if kube.Holder(lease) == "" || lease.Spec.RenewTime == nil {
		return false
	}
	length := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
	return c.ServerNow().Before(lease.Spec.RenewTime.Add(length))
}

// Release returns the OpenShift version that the network operator reports, or else the cluster's; empty if there is neither.
func (c *Cluster) Release(ctx context.Context) (string, error) {
	co, err := kube.Find[configv1.ClusterOperator](ctx, c.Live, "", names.ClusterOperator)
	if err != nil {
		return "", fmt.Errorf("reading ClusterOperator %s: %w", names.ClusterOperator, err)
	}
	if co != nil {
		for _, reported := range co.Status.Versions {
			if reported.Name == "operator" {
				return reported.Version, nil
			}
		}
	}
	version, err := kube.Find[configv1.ClusterVersion](ctx, c.Live, "", "version")
	if version == nil {
		return "", err
	}
	return version.Status.Desired.Version, nil
}
