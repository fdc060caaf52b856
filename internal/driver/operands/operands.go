// Package operands describes the network's operands in a live cluster, whichever operator runs it:
// how they are labelled, in which order they roll out, and the facts that rendering them needs.
package operands

import (
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/kube/apply"
	"github.com/cnoctl/cnoctl/internal/names"
)

// fieldManager is stock's. Under another name, the containers and volumes that
// stock applied would stay merged into ours after a takeover.
const fieldManager = "cluster-network-operator/operconfig"

// Label marks the operands that our operator has applied or adopted.
func Label() client.MatchingLabels { return client.MatchingLabels{names.ManagedLabel: "true"} }

func owner() apply.Owner {
	return apply.Owner{Label: Label(), FieldManager: fieldManager, Kinds: Kinds()}
}

// NewApplier returns the applier of the network's operands.
func NewApplier(c *cluster.Cluster) *apply.Applier { return apply.New(c.Live, c.Now, owner()) }

// CacheOptions cache the network's operands, and no other object of their kinds.
func CacheOptions() cache.Options { return owner().CacheOptions() }
