package changes_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

func startsPod(write sandbox.Write) bool {
	return write.Verb == http.MethodPost && strings.HasSuffix(write.Path, "/pods")
}

func refusedHostsAreMeasuredOnce(w world) {
	writes := w.writesFromNow()
	w.PausePool("worker", true)
	w.create(manifest("hosts", editOVN("mtu: 8900")+", hosts: {mtu: 9000, interfaces: [nosuch0]}"))
	w.await("hosts", "Stalled PoolPaused", "next: oc patch")
	h.Equal(w.t, "pods ran while the preflight objected", slices.ContainsFunc(writes(), startsPod), false)

	w.PausePool("worker", false)
	w.await("hosts", "Stalled HostsRefused", "nosuch0")
	h.Equal(w.t, "pods ran", slices.ContainsFunc(writes(), startsPod), true)

	writes = w.writesFromNow()
	w.kill()
	w.start()
	w.awaitPass()
	for _, write := range writes() {
		if startsPod(write) || strings.Contains(write.Path, "/hosts/") {
			w.t.Errorf("after the refusal: %s", write)
		}
	}
}

func (w world) setUpgrading(status configv1.ConditionStatus) {
	version := h.Get[configv1.ClusterVersion](w.World, "", "version")
	version.Status.Conditions = []configv1.ClusterOperatorStatusCondition{
		{Type: configv1.OperatorProgressing, Status: status, LastTransitionTime: metav1.Now()},
	}
	h.Must(w.t, w.Client.Status().Update(w.t.Context(), version))
}

func turns(w world) {
	outdated := w.save("a-outdated", "apply -f "+w.file(manifest("file", rateLimit(50))))
	w.HoldNode("worker-0", sandbox.StagePicked)
	w.Cnoctl("migrate", "mtu", "--to", "8500", "--yes", "--wait=false").Expect(exitDone)
	byCommand := w.history()[0].ID
	w.create(outdated, manifest("b-typo", rateLimit(51)+", schedule: {window: [never]}"), manifest("c-last", rateLimit(52)))
	w.await("a-outdated", "Reconciling WaitingForTurn", byCommand)
	typo := w.await("b-typo", "Stalled InvalidSpec", "spec.schedule.window")
	h.Equal(w.t, "the message names a line", strings.Contains(typo.message(), "(line"), false)
	w.await("c-last", "Reconciling WaitingForTurn", "a-outdated")

	w.ReleaseNode("worker-0")
	w.await("a-outdated", "Stalled PlanChanged", "8700", "8500", "--out", "next: delete this object")
	w.await("c-last", "Stalled BehindStalledChange", "a-outdated")
	w.delete("a-outdated")
	w.await("c-last", "Stalled BehindStalledChange", "b-typo")
	w.edit("b-typo", `{"schedule":null}`)
	w.await("c-last", "Ready Succeeded")

	var order []string
	for _, workflow := range w.history()[:3] {
		order = append(order, strings.TrimPrefix(workflow.RequestedBy, "NetworkChange ")+" "+workflow.Phase)
	}
	h.Equal(w.t, "the history", order, []string{"c-last Succeeded", "b-typo Succeeded", "admin with cnoctl Succeeded"})
}

// behindUnapprovedEdit checks that an object's consent does not stretch to somebody else's edit.
func behindUnapprovedEdit(w world) {
	w.PatchOVN(`{"mtu":8500}`)
	w.AwaitWorkflow("MTUMigration", "Pending")
	w.create(manifest("behind", rateLimit(57)))
	w.await("behind", "Stalled AwaitingApproval", "cnoctl approve")
	w.PatchOVN(`{"mtu":8700}`)
	w.await("behind", "Ready Succeeded")
	w.ExpectPodMTU(8700)
}

func (w world) holder(lease string) string {
	if found := h.Find[coordinationv1.Lease](w.World, h.Namespace, lease); found != nil && found.Spec.HolderIdentity != nil {
		return *found.Spec.HolderIdentity
	}
	return ""
}

func steering(w world) {
	const name = "steered"
	text := manifest(name, editOVN("mtu: 8700")+", options: {pauseAfterStep: true}, schedule: {poolOrder: [master, worker], holdAfter: [master]}")
	w.setUpgrading(configv1.ConditionTrue)
	w.create(text)
	w.await(name, "Reconciling UpgradeUnderWay")
	w.edit(name, `{"schedule":{"proceed":"step-2"}}`)
	w.await(name, "Stalled InvalidSpec", "has not begun")
	w.edit(name, `{"ticket":"CHG7","schedule":{"proceed":null}}`)
	w.setUpgrading(configv1.ConditionFalse)
	id := w.await(name, "Stalled PausedAfterPool", "set spec.schedule.proceed to step-1/master").Status.Workflow

	for field, edit := range map[string]string{
		"spec.edit":    `{"edit":{"operatorConfig":{"defaultNetwork":{"ovnKubernetesConfig":{"mtu":8600}}}}}`,
		"spec.ticket":  `{"ticket":null}`,
		"spec.hosts":   `{"hosts":{"mtu":9000}}`,
		"spec.options": `{"options":{"pauseAfterStep":false}}`,
	} {
		if err := w.tryEdit(name, edit); !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), field+" cannot change") {
			w.t.Errorf("an edit of %s: got %v", field, err)
		}
	}

	// Deleted and made anew, it finds its workflow where it was.
	w.delete(name)
	w.awaitPass()
	w.create(strings.Replace(text, "spec: {", "spec: {ticket: CHG7, ", 1))
	h.Equal(w.t, "its workflow", w.await(name, "Stalled PausedAfterPool").Status.Workflow, id)

	w.edit(name, `{"schedule":{"windows":["whenever"]}}`)
	w.await(name, "Stalled InvalidSpec", "whenever")
	w.HoldNode("worker-0", sandbox.StagePicked)
	w.edit(name, `{"schedule":{"windows":null,"proceed":"step-1/master"}}`)
	w.AwaitStage("worker-0", sandbox.StagePicked)

	pausesAreNotFought(w, name)
	if !w.native {
		oneControllerActsWhileCnoctlRuns(w, name)
	}

	w.ReleaseNode("worker-0")
	w.await(name, "Stalled PausedAfterStep", "set spec.schedule.proceed to step-2")
	w.edit(name, `{"schedule":{"proceed":"step-2"}}`)
	w.await(name, "Stalled PausedAfterPool", "step-2/master")
	w.edit(name, `{"abort":true,"schedule":{"holdAfter":null}}`)
	w.await(name, "Stalled AbortRefused", "point of no return", "step-2/master")
	w.edit(name, `{"abort":false}`)
	w.await(name, "Ready Succeeded")
	w.ExpectPodMTU(8700)
	h.Equal(w.t, "its workflows", w.workflowsOf(name), []string{id})
}

func abortedOutsideItsWindow(w world) {
	const name = "aborted"
	w.create(manifest(name, editOVN("mtu: 8600")+", schedule: {poolOrder: [master, worker], holdAfter: [master]}"))
	id := w.await(name, "Stalled PausedAfterPool").Status.Workflow
	closed := time.Now().UTC().AddDate(0, 0, 3).Format("Mon") + " 01:00-09:00 UTC"
	w.edit(name, `{"schedule":{"holdAfter":null,"windows":["`+closed+`"]}}`)
	w.await(name, "Reconciling Running", "window")

	w.edit(name, `{"abort":true,"schedule":{"windows":null}}`)
	w.await(name, "Stalled Aborted", "aborted by NetworkChange "+name)
	w.ExpectPodMTU(8700)

	w.edit(name, `{"abort":false}`)
	w.create(manifest("then", rateLimit(55)))
	w.await("then", "Stalled BehindStalledChange", name)
	w.delete("then")
	h.Equal(w.t, "its workflows", w.workflowsOf(name), []string{id})
}

func pausesAreNotFought(w world, name string) {
	w.edit(name, `{"paused":true}`)
	w.await(name, "Stalled Paused", "set spec.paused to false")
	h.Equal(w.t, "the pool is paused", w.Pool("worker").Spec.Paused, true)
	w.Cnoctl("resume", "--yes", "--wait=false").Expect(exitDone)
	w.awaitPass()
	w.await(name, "Reconciling Running", "has been lifted")

	w.Cnoctl("pause").Expect(exitDone)
	w.edit(name, `{"paused":false}`)
	w.await(name, "Stalled Paused", "paused by admin")
	w.Cnoctl("resume", "--yes", "--wait=false").Expect(exitDone)
	w.await(name, "Reconciling Running")

	// A person's pause on top of the object's outlasts it.
	w.edit(name, `{"paused":true}`)
	w.await(name, "Stalled Paused", "set spec.paused to false")
	w.Cnoctl("pause").Expect(exitDone)
	w.edit(name, `{"paused":false}`)
	w.await(name, "Stalled Paused", "paused by admin")
	w.Cnoctl("resume", "--yes", "--wait=false").Expect(exitDone)
	w.await(name, "Reconciling Running")
}

func oneControllerActsWhileCnoctlRuns(w world, name string) {
	w.StopOperator()
	follower := w.StartCnoctl("resume", "--yes")
	w.Eventually("cnoctl holds the runner's lease", func() bool { return strings.HasPrefix(w.holder("cnoctl-runner"), "cnoctl on ") })
	w.start()
	w.Eventually("the pod holds its own", func() bool { return w.holder("cnoctl-changes") != "" })
	proxy, err := suite.Server(w.t).ProxyFor(runnerUser)
	h.Must(w.t, err)
	w.t.Cleanup(proxy.Close)
	rival := h.Launch(w.t, []string{"POD_NAME=rival"}, suite.Program(w.t, "cluster-network-operator"),
		"start", "--drive-stock", "--kubeconfig", proxy.Kubeconfig, "--metrics-bind-address=0", "--health-probe-bind-address=0")
	w.Eventually("the rival stands for the lease", func() bool { return strings.Contains(rival.Stderr.String(), "cnoctl-changes") })

	for _, paused := range []bool{true, false} {
		w.edit(name, fmt.Sprintf(`{"paused":%t}`, paused))
		w.await(name, map[bool]string{true: "Stalled Paused", false: "Reconciling Running"}[paused])
	}

	h.Equal(w.t, "the rival's writes", len(stores(proxy.Writes())), 0)
	rival.Kill()
	follower.Interrupt()
	follower.Wait()
}
