package phases

import (
	"context"
	"testing"

	"github.com/cnoctl/cnoctl/internal/mco/mcotest"
	"github.com/cnoctl/cnoctl/internal/names"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// after returns paused machines on which a live change's migration has passed some of its hops.
func after(hops int, more ...func(*mcotest.Cluster)) *mcotest.Cluster {
	c, numbers := mcotest.New(1, 2), migrations.MTUNumbers{NetworkTo: 1300, MachineTo: 1500}
	for _, pool := range c.Pools {
		pool.Spec.Paused, pool.Annotations = true, map[string]string{names.PausedByAnnotation: "1-abcdef"}
	}
	original := map[string]string{"master": c.Target("master"), "worker": c.Target("worker")}
	notice := func() { c.Notice(); c.CompleteTemplates() }
	for _, hop := range []func(){
		func() { c.Publish(&numbers) }, notice, func() { c.Render(mcotest.Migration(numbers)) },
		func() { c.Publish(nil) }, notice,
		func() {
			for name, target := range original {
				c.Pools[name].Spec.Configuration.Name = target
			}
		},
	}[:hops] {
		hop()
	}
	for _, change := range more {
		change(c)
	}
	return c
}

func TestALiveChangeFollowsTheMCO(t *testing.T) {
	const published, noticed, rendered, dropped, dropNoticed, renderedAgain = 1, 2, 3, 4, 5, 6
	unrelated := func(c *mcotest.Cluster) { c.Render(mcotest.IPsec(), "worker") }
	cordoned := func(c *mcotest.Cluster) { c.Nodes["worker-0"].Spec.Unschedulable = true }
	for name, c := range map[string]struct {
		step     int
		released bool
		machines *mcotest.Cluster
		want     string
	}{
		"a cordoned node holds nothing up":        {rt.Migrating, false, after(0, cordoned), "done"},
		"a pool with work to do does":             {rt.Migrating, false, after(0, unrelated), "waiting"},
		"a migration is not dropped unnoticed":    {rt.Switching, false, after(published), "waiting"},
		"nor before it is rendered":               {rt.Switching, false, after(noticed), "waiting"},
		"but then it is":                          {rt.Switching, false, after(rendered), "done"},
		"the pods do not wait for the MCO":        {rt.Lowering, false, after(dropped), "done"},
		"the pools do":                            {rt.Releasing, false, after(dropNoticed), "waiting"},
		"and no consent lets them boot it":        {rt.Releasing, true, after(dropNoticed), "waiting"},
		"their old target releases them":          {rt.Releasing, false, after(renderedAgain), "done"},
		"another MachineConfig needs a person":    {rt.Releasing, false, after(renderedAgain, unrelated), "blocked"},
		"who may then let the nodes reboot to it": {rt.Releasing, true, after(renderedAgain, unrelated), "done"},
	} {
		w := rt.LiveAt(t, c.step, machine.Validating)
		if c.released {
			w.Release(c.step)
		}
		task := Task{Workflow: w, Applied: w.Plan.SpecAfter(c.step - 1), Now: rt.Now()}
		gate := &fakeGate{readOnly: readOnly{fakeMachines: fakeMachines{c.machines, c.machines}}}
		result, err := Run(t.Context(), &fakeDriver{}, gate, task)
		rt.Must(t, err)
		if releases := c.step == rt.Releasing && c.want == "done"; verdict(result) != c.want || gate.ready != releases {
			t.Errorf("%s: got %s (%s), and the pools released: %v", name, verdict(result), result.Message, gate.ready)
		}
	}
}

func TestAnAbortDoesNotWaitForTheMCOToNoticeItsTurningPoint(t *testing.T) {
	const noticed, rendered = 2, 3
	turned := func(c *mcotest.Cluster) { c.Publish(&migrations.MTUNumbers{NetworkTo: 1400, MachineTo: 1500}) }
	for hops, want := range map[int]string{noticed: "waiting", rendered: "done"} {
		w := rt.LiveAt(t, rt.Migrating, machine.WaitingForMachines)
		back, err := migrations.Back(w.Plan, w.Step, false, w.Plan.Goal(), migrations.Facts{})
		rt.Must(t, err)
		rt.Must(t, w.TurnBack(back, "", rt.Now()))
		for w.Step == 1 {
			rt.Must(t, w.Advance(rt.Now()))
		}
		machines := after(hops, turned)
		gate := &fakeGate{readOnly: readOnly{fakeMachines: fakeMachines{machines, machines}}}
		result, err := Run(t.Context(), &fakeDriver{}, gate, Task{Workflow: w, Applied: back.SpecAfter(1), Now: rt.Now()})
		rt.Must(t, err)
		if verdict(result) != want {
			t.Errorf("after %d hops: got %s (%s)", hops, verdict(result), result.Message)
		}
	}
}

// fakeGate notes whether a step has said that it is ready.
type fakeGate struct {
	readOnly
	ready bool
}

func (*fakeGate) StepWaits(context.Context) error { return nil }

func (g *fakeGate) StepReady(context.Context) error {
	g.ready = true
	return nil
}
