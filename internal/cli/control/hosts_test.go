package control_test

import (
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/checks/uplink"
	"github.com/cnoctl/cnoctl/internal/names"
)

func TestAUserWhoMayNotRunPodsGetsNoSurveyAndNoError(t *testing.T) {
	w := newWorld(t)
	w.readOnly = true
	w.writesNothing(func() {
		measured, whyNot, err := w.SurveyUplinks(w.ctx, nodetask.Options{}, func() { t.Error("a survey was announced") })
		if measured != nil || whyNot == "" || err != nil {
			t.Errorf("got %v, %q, %v", measured, whyNot, err)
		}
	})
}

func TestUnknownDevicesAreShownInADryRunAndOtherwiseRefused(t *testing.T) {
	w := newWorld(t)
	change := mtu(8900)
	change.Hosts.MTU, change.Interfaces = 9000, []uplink.Choice{{Device: names.AutoUplink}}
	w.writesNothing(func() {
		w.must(w.CheckFigures(w.ctx, change))
		_, err := w.Propose(w.ctx, change)
		w.expectRefusal(err, "neither a probe pod nor a NodeNetworkState")

		change.DryRun = true
		if plan := w.propose(change).Plan; plan.Len() != 3 || !strings.Contains(plan.Steps[1].Summary, "still to be found") {
			t.Errorf("the dry run plans %+v", plan.Steps)
		}
		change.Hosts.MTU = 8950
		if w.CheckFigures(w.ctx, change) == nil {
			t.Error("hosts of MTU 8950 are taken to carry pods of 8900")
		}
	})
}
