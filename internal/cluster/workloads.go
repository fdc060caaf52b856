package cluster

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube/workload"
	"github.com/cnoctl/cnoctl/internal/names"
)

// NetworkWorkloads reads the DaemonSets and Deployments that count towards the network operator's status.
func (c *Cluster) NetworkWorkloads(ctx context.Context) ([]workload.State, error) {
	states, err := workload.List(ctx, c.Live, client.MatchingLabelsSelector{Selector: TrackedWorkloads()})
	return slices.DeleteFunc(states, hostedForOthers), err
}

// TrackedWorkloads selects by the label that the network operator goes by.
// Its value is the cluster's name where its control plane is hosted, and empty where a workload opts out.
func TrackedWorkloads() labels.Selector {
	labelled, _ := labels.NewRequirement(names.TrackedLabel, selection.Exists, nil)
	notEmpty, _ := labels.NewRequirement(names.TrackedLabel, selection.NotEquals, []string{""})
	return labels.NewSelector().Add(*labelled, *notEmpty)
}

// hostedForOthers is true of the control planes that a management cluster hosts, which carry the same label.
func hostedForOthers(s workload.State) bool { return !strings.HasPrefix(s.Namespace, "openshift-") }
