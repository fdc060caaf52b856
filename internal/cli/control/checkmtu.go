package control

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"github.com/cnoctl/cnoctl/internal/access"
	"github.com/cnoctl/cnoctl/internal/checks/mtucheck"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/driver"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
)

// CheckMTU measures the nodes with probe pods, and compares them with the configuration.
func (s *Session) CheckMTU(ctx context.Context, survey mtucheck.Survey) (mtucheck.Report, error) {
	if err := s.AuthorizeCheckMTU(ctx); err != nil {
		return mtucheck.Report{}, err
	}
	view, err := s.read(ctx)
	if err != nil {
		return mtucheck.Report{}, err
	}
	if survey.Image == "" {
		if survey.Image, err = s.probeImage(ctx); err != nil {
			return mtucheck.Report{}, err
		}
	}
	measured, err := survey.Run(ctx, s.Cluster.Live)
	if err != nil {
		return mtucheck.Report{}, err
	}
	return mtucheck.Judge(expectedMTUs(view), measured), nil
}

// AuthorizeCheckMTU refuses a user who may not run the probes.
func (s *Session) AuthorizeCheckMTU(ctx context.Context) error {
	return s.require(ctx, slices.Concat(access.Read(), access.CheckMTU()))
}

// Busy reports whether a workflow is under way.
func (s *Session) Busy(ctx context.Context) (bool, error) {
	view, err := s.read(ctx)
	return err == nil && busy(view), err
}

func busy(view *cluster.View) bool {
	w := view.Records.Running()
	return w != nil && w.Approved
}

func expectedMTUs(view *cluster.View) mtucheck.Expected {
	applied := view.Records.Applied
	mtu := int(config.PodMTU(applied))
	if mtu == 0 && view.Config != nil {
		mtu = view.Config.Status.ClusterNetworkMTU
	}
	expected := mtucheck.Expected{PodMTU: mtu, PodRouteMTU: mtu, Overhead: int(config.Overhead(applied)), Changing: busy(view)}
	if migration := config.MTUMigration(applied); migration != nil && migration.Network != nil {
		from, to := int(ptr.Deref(migration.Network.From, 0)), int(ptr.Deref(migration.Network.To, 0))
		expected.PodMTU, expected.PodRouteMTU, expected.Changing = max(from, to), min(from, to), true
	}
	return expected
}

// probeImage returns OVN-Kubernetes' image: the one that the nodes run, or under another plugin the release's.
func (s *Session) probeImage(ctx context.Context) (string, error) {
	node, err := kube.Find[appsv1.DaemonSet](ctx, s.Cluster.Live, names.OVNNamespace, names.OVNNode)
	if node != nil {
		return node.Spec.Template.Spec.Containers[0].Image, nil
	}
	operator, operatorErr := kube.Find[appsv1.Deployment](ctx, s.Cluster.Live, names.Namespace, "network-operator")
	if err := cmp.Or(err, operatorErr); err != nil {
		return "", fmt.Errorf("looking for the probes' image: %w", err)
	}
	for _, container := range ptr.Deref(operator, appsv1.Deployment{}).Spec.Template.Spec.Containers {
		for _, variable := range container.Env {
			if variable.Name == "OVN_IMAGE" && variable.Value != "" {
				return variable.Value, nil
			}
		}
	}
	return "", refused("the cluster names no OVN-Kubernetes image for the probes to run in; pass --image, " +
		"with one that has bash, ip and ping")
}

// probeTraces lists what a killed check has left. A user who may not see it could not have run one.
func (s *Session) probeTraces(ctx context.Context) ([]driver.Trace, error) {
	left, err := mtucheck.Left(ctx, s.Cluster.Live)
	if err != nil && !apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("looking for probe pods: %w", err)
	}
	if !left {
		return nil, nil
	}
	sweep := func(ctx context.Context) error { return mtucheck.Sweep(ctx, s.Cluster.Live) }
	return []driver.Trace{{What: "the pods and network policy of cnoctl check mtu", Remove: sweep}}, nil
}
