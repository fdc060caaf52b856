package control

import (
	"cmp"
	"context"
	"fmt"
	"net/url"

	configv1 "github.com/openshift/api/config/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cnoctl/cnoctl/internal/config/networkchange"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
)

// Identify says which cluster the session has reached. What the user may not read is left out.
func (s *Session) Identify(ctx context.Context) (*networkchange.Cluster, error) {
	infrastructure, err1 := kube.Find[configv1.Infrastructure](ctx, s.Cluster.Live, "", names.Singleton)
	version, err2 := kube.Find[configv1.ClusterVersion](ctx, s.Cluster.Live, "", "version")
	release, err3 := s.Cluster.Release(ctx)
	for _, err := range []error{err1, err2, err3} {
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, fmt.Errorf("finding out which cluster this is: %w", err)
		}
	}
	cluster := &networkchange.Cluster{API: s.config.Host, Release: release}
	if address, err := url.Parse(cluster.API); err == nil && address.User != nil {
		address.User = nil
		cluster.API = address.String()
	}
	if infrastructure != nil {
		cluster.Name = infrastructure.Status.InfrastructureName
		cluster.API = cmp.Or(infrastructure.Status.APIServerURL, cluster.API)
	}
	if version != nil {
		cluster.ID = string(version.Spec.ClusterID)
	}
	return cluster, nil
}
