package migrations

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
)

const (
	disabled = operv1.IPsecModeDisabled
	external = operv1.IPsecModeExternal
	full     = operv1.IPsecModeFull
)

type edit = func(*operv1.NetworkSpec)

// ovn is a spec as a user writes it. An MTU of 0 is left unset.
func ovn(mtu uint32, mode operv1.IPsecMode, edits ...edit) *operv1.NetworkSpec {
	spec := &operv1.NetworkSpec{
		ClusterNetwork: []operv1.ClusterNetworkEntry{{CIDR: "10.128.0.0/14", HostPrefix: 23}},
		ServiceNetwork: []string{"172.30.0.0/16"},
		DefaultNetwork: operv1.DefaultNetworkDefinition{Type: operv1.NetworkTypeOVNKubernetes},
	}
	config.SetIPsecMode(spec, mode)
	if mtu != 0 {
		config.SetPodMTU(spec, mtu)
	}
	for _, edit := range edits {
		edit(spec)
	}
	return spec
}

func migrating(to, machine uint32) edit {
	from := uint32(1400)
	return func(s *operv1.NetworkSpec) {
		s.Migration = &operv1.NetworkMigration{MTU: &operv1.MTUMigration{
			Network: &operv1.MTUMigrationValues{From: &from, To: &to}, Machine: &operv1.MTUMigrationValues{To: &machine},
		}}
	}
}

func debug(s *operv1.NetworkSpec)         { s.LogLevel = operv1.Debug }
func otherServices(s *operv1.NetworkSpec) { s.ServiceNetwork = []string{"172.31.0.0/16"} }
func calico(s *operv1.NetworkSpec) {
	s.DefaultNetwork = operv1.DefaultNetworkDefinition{Type: "Calico"}
}

func dualStack(s *operv1.NetworkSpec) {
	s.ClusterNetwork = append(s.ClusterNetwork, operv1.ClusterNetworkEntry{CIDR: "fd01::/48", HostPrefix: 64})
	s.ServiceNetwork = append(s.ServiceNetwork, "fd02::/112")
}

// request is a change to a running cluster whose hosts were just read at 1500.
func request(applied, desired *operv1.NetworkSpec, tweaks ...func(*Request)) Request {
	now := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	req := Request{Applied: config.AsApplied(applied), Desired: desired, Facts: Facts{
		Platform: configv1.NonePlatformType, Now: now, HostMTU: HostMTU{Value: 1500, Source: "a probe", ReadAt: now},
		Published: config.ClusterStatus(applied, configv1.NetworkStatus{}), Encrypting: config.IPsecMode(applied) == full,
	}}
	for _, tweak := range tweaks {
		tweak(&req)
	}
	return req
}

func forced(r *Request)       { r.Force = true }
func recordLost(r *Request)   { r.Applied = nil }
func hostUnknown(r *Request)  { r.Facts.HostMTU = HostMTU{} }
func hostStale(r *Request)    { r.Facts.HostMTU.ReadAt = r.Facts.Now.Add(-25 * time.Hour) }
func noMCO(r *Request)        { r.Facts.NoMachineConfigOperator = true }
func userIPsec(r *Request)    { r.Facts.UserIPsec = true }
func foreignIPsec(r *Request) { r.Facts.ForeignIPsec = []string{"99-vpn"} }

// outline gives a plan in one line: its kind, then each step's spec and what the machines must show.
func outline(p Plan) string {
	parts := []string{string(p.Kind)}
	for _, step := range p.Steps {
		text := fmt.Sprint(config.PodMTU(step.Spec), " ", config.IPsecMode(step.Spec))
		if n := step.Machines.MTUMigration; n != nil {
			text += fmt.Sprintf(" unit=%d/%d", n.NetworkTo, n.MachineTo)
		}
		if step.Machines.NoMTUMigration {
			text += " unit=none"
		}
		if step.Machines.IPsec != "" {
			text += " hosts=" + string(step.Machines.IPsec)
		}
		if step.Reboots {
			text += " reboot"
		}
		parts = append(parts, text)
	}
	if p.NeedsApproval {
		parts = append(parts, "asks")
	}
	return strings.Join(parts, " | ")
}

func mustPlan(t *testing.T, req Request) Plan {
	t.Helper()
	plan, err := For(req)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func refused(err error) bool {
	_, is := errors.AsType[*Refusal](err)
	return is
}
