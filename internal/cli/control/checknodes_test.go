package control_test

import (
	"fmt"
	"slices"
	"testing"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/checks/hostcheck"
	"github.com/cnoctl/cnoctl/internal/checks/ipseccheck"
	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/sandbox"
)

func TestTheHostCheckFindsANarrowPortAndRefusesAReader(t *testing.T) {
	w := newWorld(t)
	answer := func(nodetask.Progress) { w.simulate() }
	w.must(w.sandbox.SetSwitchMTU("worker-1", 1499))
	measured, err := w.MeasureHosts(w.ctx, hostcheck.Survey{ProbeSize: 1500}, answer)
	w.must(err)
	findings := hostcheck.Judge(measured, hostcheck.Want{Now: 1500, Lasting: 1500, Paths: 1500}).Findings
	if len(findings) != 1 || fmt.Sprint(findings[0].Cause, findings[0].Nodes) != "PathTooSmall[worker-1]" {
		t.Errorf("got %v", findings)
	}

	w.readOnly = true
	w.writesNothing(func() {
		_, err := w.MeasureHosts(w.ctx, hostcheck.Survey{}, answer)
		w.expectRefusal(err, "pods")
	})
}

func TestTheIPsecCheckNamesTheNodeThatFails(t *testing.T) {
	w := newWorld(t)
	check := func() (ipseccheck.Report, error) {
		return w.CheckIPsec(w.ctx, ipseccheck.Survey{}, func(nodetask.Progress) { w.simulate() })
	}
	w.writesNothing(func() {
		_, err := check()
		w.expectRefusal(err, "the IPsec mode is Disabled")
	})

	w.start(control.Change{Edit: control.EnableIPsec(operv1.IPsecModeFull)})
	w.finish()
	for fault, want := range map[sandbox.IPsecFault]string{
		sandbox.IPsecSound: "", sandbox.IPsecDown: ipseccheck.AssociationsMissing, sandbox.IPsecBlocked: ipseccheck.NoESPTraffic,
		sandbox.IPsecClear: ipseccheck.ClearGeneve, sandbox.IPsecExpired: ipseccheck.CertificateExpired,
	} {
		w.must(w.sandbox.SetIPsecFault("worker-1", fault))
		report, err := check()
		w.must(err)
		named := slices.ContainsFunc(report.Findings, func(f nodetask.Finding) bool {
			return f.Cause == want && slices.Equal(f.Nodes, []string{"worker-1"})
		})
		if report.OK != (want == "") || named == report.OK {
			t.Errorf("with fault %v, want %q on worker-1 alone: %v", fault, want, report.Findings)
		}
	}
}

func TestTheSimulatorEncryptsOnlyTheStandardPort(t *testing.T) {
	w := newWorld(t)
	w.start(control.Change{Edit: control.EnableIPsec(operv1.IPsecModeFull)})
	w.finish()
	for port, encrypted := range map[int]bool{6081: true, 6082: false} {
		run := ipseccheck.Survey{Port: port}.Start(w.Cluster.Live)
		w.must(nodetask.Wait(w.ctx, run, func(nodetask.Progress) { w.simulate() }))
		for _, node := range run.Measurement().Nodes {
			if node.State == nil || (*node.State.Clear == 0) != encrypted {
				t.Errorf("on port %d, %s reports %+v", port, node.Name, node.State)
			}
		}
	}
}
