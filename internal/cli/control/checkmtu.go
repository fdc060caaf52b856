package control

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cnoctl/cnoctl/internal/access"
	"github.com/cnoctl/cnoctl/internal/checks/mtucheck"
	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/driver"
)

// CheckMTU measures the nodes with probe pods, and compares them with the configuration.
func (s *Session) CheckMTU(ctx context.Context, survey mtucheck.Survey, progress func(nodetask.Progress)) (mtucheck.Report, error) {
	view, err := s.prepareProbes(ctx, &survey.Options)
	if err != nil {
		return mtucheck.Report{}, err
	}
	run := survey.Start(s.Cluster.Live)
	if err := nodetask.Wait(ctx, run, progress); err != nil {
		return mtucheck.Report{}, err
	}
	return mtucheck.Judge(expectedMTUs(view), run.Measurement()), nil
}

// prepareProbes refuses a check that could not run, before it writes anything, and fills in the image.
func (s *Session) prepareProbes(ctx context.Context, options *nodetask.Options) (*cluster.View, error) {
	if err := s.AuthorizeCheckMTU(ctx); err != nil {
		return nil, err
	}
	view, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	if options.Image != "" {
		return view, nil
	}
	options.Image, err = nodetask.Image(ctx, s.Cluster.Live)
	if nodetask.Final(err) {
		return nil, refused("%v; pass --image, with one that has the programs that the check needs", err)
	}
	return view, err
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
	expected := mtucheck.ExpectedOf(view.Records.Applied)
	if expected.PodMTU == 0 && view.Config != nil {
		expected.PodMTU, expected.PodRouteMTU = view.Config.Status.ClusterNetworkMTU, view.Config.Status.ClusterNetworkMTU
	}
	expected.Changing = expected.Changing || busy(view)
	return expected
}

// probeTraces lists what a killed check has left. A user who may not see it could not have run one.
func (s *Session) probeTraces(ctx context.Context) ([]driver.Trace, error) {
	left, err := nodetask.Left(ctx, s.Cluster.Live)
	if err != nil && !apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("looking for probe pods: %w", err)
	}
	if !left {
		return nil, nil
	}
	sweep := func(ctx context.Context) error { return nodetask.SweepAll(ctx, s.Cluster.Live) }
	return []driver.Trace{{What: "the probe pods and network policy of a proof, or of cnoctl check mtu, hosts or ipsec", Remove: sweep}}, nil
}
