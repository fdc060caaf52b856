package control_test

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/checks/uplink"
	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cli/ui"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/configfile"
	"github.com/cnoctl/cnoctl/internal/config/networkchange"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// save returns the file that --out writes.
func (w *world) save(change control.Change) (text []byte) {
	w.t.Helper()
	change.DryRun = true
	w.writesNothing(func() {
		saved, err := w.Save(w.ctx, w.propose(change))
		w.must(err)
		text, err = saved.YAML()
		w.must(err)
	})
	return text
}

func (w *world) load(text []byte) control.Change {
	w.t.Helper()
	file, err := configfile.Read(bytes.NewReader(text))
	w.must(err)
	change, err := control.FromFile(file)
	w.must(err)
	return change
}

func (w *world) patch(object client.Object, name, patch string) {
	w.t.Helper()
	object.SetName(name)
	w.must(w.store.Client().Patch(w.ctx, object, client.RawPatch(types.MergePatchType, []byte(patch))))
}

func (w *world) expectIn(text string, parts ...string) {
	w.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestASavedChangeRunsOnceAsItsCommandWould(t *testing.T) {
	scheduled := mtu(1354)
	scheduled.Schedule = machine.Schedule{Order: []string{"worker"}, NodeTime: 5 * time.Minute}
	hosts := mtu(1300)
	hosts.Hosts.MTU, hosts.HostMTU, hosts.Interfaces = 1400, 1500, []uplink.Choice{{Device: "eth0"}}
	hosts.SkipProofs = []string{string(migrations.ProveHosts)}
	for name, change := range map[string]control.Change{
		"gateway": gateway(true), "scheduled": scheduled, "hosts": hosts,
		"ipsec": {Edit: control.EnableIPsec(operv1.IPsecModeFull), FewestReboots: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			change.Ticket = "no"
			byCommand, loaded := w.propose(change), w.load(w.save(change))
			byFile := w.propose(loaded)
			if diff := cmp.Diff(byCommand.Plan.Steps, byFile.Plan.Steps) + cmp.Diff(byCommand.Schedule, byFile.Schedule); diff != "" {
				t.Fatal(diff)
			}
			id := w.start(loaded)
			w.pass()
			if again := w.propose(loaded); again.Running == nil || again.Running.ID != id {
				t.Error("the file does not reattach to its own workflow")
			}
			if phase := w.finish(); phase != machine.Succeeded || w.workflow().Ticket != "no" {
				t.Fatalf("it ends as %s with the ticket %q", phase, w.workflow().Ticket)
			}
			if !w.propose(loaded).Empty() {
				t.Error("there is something to do a second time")
			}
			want := 3 * byFile.Plan.RebootsPerNode
			if got := control.WorkflowOf(w.workflow()).Reboots; got == nil || *got != want {
				t.Errorf("the reboots are %+v, want %d in all", w.workflow().Log.Reboots, want)
			}
		})
	}
}

func TestASavedChangeFitsACopyOfItsClusterButNeverTheReverse(t *testing.T) {
	w := newWorld(t)
	savedOn := func(id string) []byte {
		w.patch(&configv1.ClusterVersion{}, "version", `{"spec":{"clusterID":"`+id+`"}}`)
		return w.save(mtu(1354))
	}
	expectRefused := func(text []byte) {
		_, err := w.Propose(w.ctx, w.load(text))
		w.expectRefusal(err, "made for another cluster")
	}
	other, original := savedOn("other"), savedOn("prod")
	copied := savedOn(networkchange.IDOfCopy("prod"))
	if got := config.PodMTU(w.propose(w.load(original)).Plan.Goal()); got != 1354 {
		t.Errorf("on the copy it leads to MTU %d", got)
	}
	expectRefused(other)
	savedOn("prod")
	expectRefused(copied)
}

func TestASavedChangeIsRefusedAfterDriftUnlessItFitsAnyCluster(t *testing.T) {
	for want, drift := range map[string]func(*world){
		"the cluster ID was 00000000-0000-4000-8000-000000000000, and is now 1": func(w *world) {
			w.patch(&configv1.ClusterVersion{}, "version", `{"spec":{"clusterID":"1"}}`)
		},
		"gatewayConfig.routingViaHost was": func(w *world) {
			w.start(gateway(true))
			w.finish()
		},
		"pool worker was to reboot 1 at a time, and would now reboot 2": func(w *world) {
			w.patch(&mcfgv1.MachineConfigPool{}, "worker", `{"spec":{"maxUnavailable":2}}`)
		},
	} {
		t.Run(want, func(t *testing.T) {
			w := newWorld(t)
			text := w.save(mtu(1354))
			confirmed := w.propose(w.load(text))
			drift(w)
			w.writesNothing(func() {
				_, err := w.Propose(w.ctx, w.load(text))
				w.expectRefusal(err, want)
				_, err = w.Submit(w.ctx, confirmed)
				w.expectRefusal(err, want)
			})
			portable, _, _ := bytes.Cut(text, []byte("  madeFor:"))
			if got := config.PodMTU(w.propose(w.load(portable)).Plan.Goal()); got != 1354 {
				t.Errorf("without madeFor it leads to MTU %d", got)
			}
		})
	}
}

func TestASavedChangeWhoseEditWasWithdrawnIsNotTakenForDone(t *testing.T) {
	w := newWorld(t)
	w.editByHand(`{"defaultNetwork":{"ovnKubernetesConfig":{"genevePort":7000}}}`)
	saved := w.load(w.save(control.Change{Force: true}))
	if kind := w.propose(saved).Plan.Kind; kind != migrations.ForceReset {
		t.Fatalf("the file plans a %s", kind)
	}
	w.editByHand(`{"defaultNetwork":{"ovnKubernetesConfig":{"genevePort":6081}}}`)
	_, err := w.Propose(w.ctx, saved)
	w.expectRefusal(err, "genevePort was 7000, and is now 6081")
}

func (w *world) document(change control.Change) string {
	w.t.Helper()
	p := w.propose(change)
	plan, err := ui.PlanOf(p.Plan)
	w.must(err)
	plan.Schedule = p.Timetable
	plan.Pace(p)
	plan.Live, err = w.LivePace(w.ctx, p)
	w.must(err)
	plan.Cluster, err = w.Identify(w.ctx)
	w.must(err)
	plan.Briefing, err = w.Brief(w.ctx, p)
	w.must(err)
	var out strings.Builder
	plan.Markdown(&out)
	w.t.Log(out.String())
	return out.String()
}

func TestTheDocumentTellsApproversWhatWillHappen(t *testing.T) {
	w := newWorld(t)
	change := mtu(1300)
	change.Hosts = migrations.Uplink{MTU: 1400, Interface: "eth0"}
	change.Schedule = machine.Schedule{Order: []string{"worker"}, Windows: []string{"Sat 08:00-20:00 UTC"}, NodeTime: time.Hour}
	w.expectIn(w.document(change),
		"| Cluster | sandbox |", "| API | https://api.sandbox.invalid:6443 |", "| worker | 2 | 1 |", "about 9h", " 17:00 UTC, if it starts now",
		`oc patch network.operator.openshift.io cluster --type=merge -p '{"spec":{"migration":null}}'`,
		"kind: MachineConfig", "There are 3 rounds of reboots", "This is the point of no return",
		"at most 1 reboot per node", "at most 2 reboots per node", "Going back: abort is refused",
		"Proof lasting-mtu, before it starts", "- no cluster upgrade is under way")
	w.expectIn(w.document(gateway(true)), "IP forwarding stays restricted", "No node reboots, and no workload is evicted")
}

func TestAShellGetsTheEquivalentCommandsPatchAsItIs(t *testing.T) {
	const text = "it's $HOME `true` \\"
	w := newWorld(t)
	p := w.propose(control.Change{Edit: func(spec *operv1.NetworkSpec, _ uint32) error {
		spec.UnsupportedConfigOverrides.Raw = []byte(`{"a":"` + text + `\"}`)
		return nil
	}})
	briefing, err := w.Brief(w.ctx, p)
	w.must(err)
	got, err := exec.CommandContext(w.ctx, "sh", "-c", `oc() { printf %s "$6"; }; `+briefing.Steps[0].Commands[0]).Output()
	w.must(err)
	if want := `{"spec":{"unsupportedConfigOverrides":{"a":"` + text + `\"}}}`; string(got) != want {
		t.Errorf("oc gets %s, want %s", got, want)
	}
}

func TestTheHistoryOfAnAbortedChangeIsComplete(t *testing.T) {
	w := newWorld(t)
	change := mtu(1354)
	change.Ticket, change.SkipProofs = "CHG|1", []string{string(migrations.ProveMTU)}
	change.Schedule.Order, change.Schedule.HoldAfter = []string{"worker"}, []string{"worker"}
	id := w.start(change)
	for range 20 {
		w.pass()
		w.simulate()
	}
	if !control.HeldAfterPool(w.workflow()) {
		t.Fatalf("it does not hold after the workers: %s", w.workflow().Message)
	}
	w.Reason = "disk alarm"
	w.must(w.Pause(w.ctx, id))
	w.Reason = ""
	w.must(w.Release(w.ctx, id, 0))
	back, err := w.ProposeAbort(w.ctx)
	w.must(err)
	w.must(w.ScheduleAbort(w.ctx, back, true))
	_, err = w.Abort(w.ctx, back)
	w.must(err)
	if phase := w.finish(); phase != machine.Aborted {
		t.Fatalf("it ends as %s", phase)
	}

	record := w.workflow()
	approved, err := ui.PlanOf(control.ApprovedPlan(record))
	w.must(err)
	wayBack, err := ui.PlanOf(record.Plan)
	w.must(err)
	var out strings.Builder
	ui.Evidence{Workflow: control.WorkflowOf(record), Approved: approved, WayBack: &wayBack}.Markdown(&out, w.clock.Now())
	t.Log(out.String())
	// Two workers went there and back, and the master never started.
	w.expectIn(out.String(), "| Node reboots | 4 |", `| Ticket | CHG\|1 |`,
		"UTC | 1 | Approved | alice with cnoctl |", "| Paused | alice with cnoctl | disk alarm |", "| Resumed | alice with cnoctl |",
		"| Aborted | alice with cnoctl |", "| ProofSkipped | alice with cnoctl | mtu",
		"## The approved plan\n\nMTUMigration, 2 steps, 2 reboots per node", "## The way back\n\nAbort, 2 steps")
}
