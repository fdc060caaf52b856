package preflight

import (
	"context"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/machine"
)

// Upgrade describes the cluster upgrade that is under way; nil if there is none.
func Upgrade(ctx context.Context, c *cluster.Cluster) (*machine.Mark, error) {
	version, err := kube.Find[configv1.ClusterVersion](ctx, c.Live, "", "version")
	if err != nil {
		return nil, fmt.Errorf("reading the cluster version: %w", err)
	}
	if version == nil {
		return nil, nil
	}
	found := upgrade(Facts{Version: version.Status})
	if len(found) == 0 {
		return nil, nil
	}
	return &machine.Mark{Cause: found[0].Cause, Message: found[0].Message, Next: found[0].Next}, nil
}
