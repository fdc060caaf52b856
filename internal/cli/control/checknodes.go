package control

import (
	"context"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/utils/ptr"

	"github.com/cnoctl/cnoctl/internal/checks/hostcheck"
	"github.com/cnoctl/cnoctl/internal/checks/ipseccheck"
	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/config"
)

// MeasureHosts reads the nodes' uplinks with probe pods.
func (s *Session) MeasureHosts(ctx context.Context, survey hostcheck.Survey, progress func(nodetask.Progress)) (hostcheck.Measurement, error) {
	if _, err := s.prepareProbes(ctx, &survey.Options); err != nil {
		return hostcheck.Measurement{}, err
	}
	run := survey.Start(s.Cluster.Live)
	if err := nodetask.Wait(ctx, run, progress); err != nil {
		return hostcheck.Measurement{}, err
	}
	return run.Measurement(), nil
}

// CheckIPsec asks every node, with probe pods, whether its tunnels are encrypted.
func (s *Session) CheckIPsec(ctx context.Context, survey ipseccheck.Survey, progress func(nodetask.Progress)) (ipseccheck.Report, error) {
	view, err := s.prepareProbes(ctx, &survey.Options)
	if err != nil {
		return ipseccheck.Report{}, err
	}
	applied := view.Records.Applied
	if mode := config.IPsecMode(applied); mode != operv1.IPsecModeFull {
		return ipseccheck.Report{}, refused("the IPsec mode is %s, so pods' traffic is not encrypted; to change that: cnoctl ipsec enable", mode)
	}
	survey.Port = int(ptr.Deref(applied.DefaultNetwork.OVNKubernetesConfig.GenevePort, 0))
	run := survey.Start(s.Cluster.Live)
	if err := nodetask.Wait(ctx, run, progress); err != nil {
		return ipseccheck.Report{}, err
	}
	return ipseccheck.Judge(run.Measurement(), s.Cluster.Now()), nil
}
