package migrations

import (
	"path"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
)

// NetworkExpansion shortens the mask of a cluster network, to make room for more nodes.
const NetworkExpansion Kind = "NetworkExpansion"

func expandClusterNetwork(r *route) error {
	if !r.samePlugin() || slices.Equal(masks(r.current()), masks(r.goal)) {
		return nil
	}
	if err := r.changePools(NetworkExpansion, "Expand the cluster network"); err != nil {
		return err
	}
	r.last().NoReturn = "a cluster network can never shrink again"
	r.warn("an expansion cannot be undone")
	return nil
}

// masks are the same for pools that were only reordered or respelt.
func masks(spec *operv1.NetworkSpec) (lengths []string) {
	for _, pool := range spec.ClusterNetwork {
		lengths = append(lengths, path.Base(pool.CIDR))
	}
	slices.Sort(lengths)
	return lengths
}
