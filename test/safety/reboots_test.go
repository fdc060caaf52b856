package safety_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
)

func TestRebootsCountThatAreMadeWhileTheSwitchLocksTheRunnerOut(t *testing.T) {
	sdn := sandbox.DefaultClusterConfig()
	sdn.NetworkType = "OpenShiftSDN"
	w := installed(t, besideStock, sandbox.Options{Version: "4.16.0", ClusterConfig: sdn})
	w.observer.outage = true
	// From the patch of the cluster config on, which switches the plugin, the runner gets no answer.
	switched := false
	usual := w.intercept
	w.intercept = func(p *process, r memory.Request, serve func(*memory.Store) error) error {
		if switched {
			return errUnavailable
		}
		switched = r.Writes() && r.Kind.Group == "config.openshift.io" && r.Key.Name == names.Singleton
		return usual(p, r, serve)
	}
	w.cnoctl(edit(control.UseOVNKubernetes()))
	w.expect(switched && w.observer.seen.current().place() == "2 Rendering", "want the runner locked out by the switch")

	for _, node := range slices.Sorted(maps.Keys(w.Machines())) {
		w.Reboot(node)
	}
	w.rest()
	w.intercept = usual
	w.cnoctl(resume)
	w.expect(w.observer.seen.current().Phase == "Succeeded", "want it to have succeeded with no further reboot")
}
