// Package changes_test runs NetworkChange objects under the real program, with the role that the manifests give it.
package changes_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/access"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

const (
	exitDone = 0

	runnerUser = "system:serviceaccount:cnoctl:cnoctl-runner"
	ledgerName = "network-workflow-changes"
)

var suite h.Suite

func TestMain(m *testing.M) { suite.Main(m) }

// world is an installed cluster of one master and one worker. Its operator is our own, or else the runner beside a model of stock.
type world struct {
	*h.World
	t testing.TB
	*controller
}

// controller is the program that runs the objects.
type controller struct {
	native       bool
	user, folder string
	proxy        *sandbox.Proxy
	log          h.Buffer
	cacheDir     string

	mu     sync.Mutex
	killIf func(sandbox.Write) bool
	dead   bool
}

func newWorld(t *testing.T, native bool, cluster sandbox.Options) world {
	c := &controller{native: native, user: access.OperatorUser, folder: "../../manifests/operator", cacheDir: t.TempDir()}
	var flags []string
	cluster.Masters, cluster.Workers = 1, 1
	opts := h.Options{Cluster: cluster}
	if !native {
		c.user, c.folder, flags = runnerUser, "../../manifests/drive-stock", []string{"--drive-stock"}
		opts = opts.BesideModel()
	}
	program := h.Process(suite.Program(t, "cluster-network-operator"), flags...)
	opts.Operator = func(ctx context.Context, _ *sandbox.Proxy, log io.Writer) error {
		return program(ctx, c.proxy, io.MultiWriter(log, &c.log))
	}
	var err error
	c.proxy, err = suite.Server(t).ProxyFor(c.user)
	h.Must(t, err)
	t.Cleanup(c.proxy.Close)

	w := world{World: suite.New(t, opts), t: t, controller: c}
	c.proxy.SetHooks(sandbox.Hooks{After: w.afterWrite})
	w.AwaitCondition("Available", "True")
	w.Eventually("the network is installed", func() bool {
		return w.ClusterConfig().Status.ClusterNetworkMTU != 0 && w.Condition("Progressing").Status == "False"
	})
	return w
}

func (w world) afterWrite(write sandbox.Write) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.dead && w.killIf != nil && write.Status < 300 && w.killIf(write) {
		w.KillOperator()
		w.dead = true
	}
	return nil
}

// killAfter has the program killed before it hears the answer to such a write.
func (w world) killAfter(matches func(sandbox.Write) bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.killIf = matches
}

func (w world) kill() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.KillOperator()
	w.dead = true
}

func (w world) isDead() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.dead
}

func (w world) start() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.StartOperator()
	w.dead = false
}

// writesFromNow returns a function that lists the program's writes since this call, but for leases, dry runs and questions.
func (w world) writesFromNow() func() []sandbox.Write {
	before := len(w.proxy.Writes())
	return func() []sandbox.Write { return stores(w.proxy.Writes()[before:]) }
}

func stores(writes []sandbox.Write) []sandbox.Write {
	return slices.DeleteFunc(writes, func(write sandbox.Write) bool {
		return write.IsLease() || write.DryRun || strings.HasSuffix(write.Path, "reviews")
	})
}

func (w world) startKubectl(args ...string) *h.Running {
	return h.Launch(w.t, nil, "kubectl", append([]string{"--kubeconfig", suite.Server(w.t).Kubeconfig, "--cache-dir", w.cacheDir}, args...)...)
}

func (w world) kubectl(args ...string) h.Result {
	w.t.Helper()
	return w.startKubectl(args...).Wait()
}

func (w world) file(text string) string {
	path := filepath.Join(w.t.TempDir(), "change.yaml")
	h.Must(w.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// save returns the change that a command line writes with --out, under a name.
func (w world) save(name, line string) string {
	w.t.Helper()
	path := w.file("")
	w.CnoctlReadOnly(append(strings.Fields(line), "--out", path)...).Expect(exitDone)
	text, err := os.ReadFile(path)
	h.Must(w.t, err)
	return strings.Replace(string(text), "name: "+h.Objects(w.t, string(text))[0].GetName(), "name: "+name, 1)
}

func manifest(name, spec string) string {
	return fmt.Sprintf("apiVersion: cnoctl.io/v1alpha1\nkind: NetworkChange\nmetadata: {name: %s}\nspec: {%s}\n", name, spec)
}

func editOVN(fields string) string {
	return "edit: {operatorConfig: {defaultNetwork: {ovnKubernetesConfig: {" + fields + "}}}}"
}

// rateLimit is an edit that takes a workflow and no reboot.
func rateLimit(limit int) string {
	return editOVN(fmt.Sprintf("policyAuditConfig: {rateLimit: %d}", limit))
}

func (w world) appliedRateLimit() int {
	return int(*w.Applied().DefaultNetwork.OVNKubernetesConfig.PolicyAuditConfig.RateLimit)
}

func (w world) create(manifests ...string) {
	w.t.Helper()
	for _, obj := range h.Objects(w.t, manifests...) {
		h.Must(w.t, w.Client.Create(w.t.Context(), obj))
	}
}

func named(name string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "cnoctl.io/v1alpha1", "kind": "NetworkChange", "metadata": map[string]any{"name": name},
	}}
}

func (w world) delete(name string) { h.Must(w.t, w.Client.Delete(w.t.Context(), named(name))) }

func (w world) tryEdit(name, spec string) error {
	return w.Client.Patch(w.t.Context(), named(name), client.RawPatch(types.MergePatchType, []byte(`{"spec":`+spec+`}`)))
}

func (w world) edit(name, spec string) {
	w.t.Helper()
	h.Must(w.t, w.tryEdit(name, spec))
}

// change is an object as other tools read it.
type change struct {
	Metadata metav1.ObjectMeta
	Status   struct {
		ObservedGeneration int64
		Conditions         []metav1.Condition
		Workflow, Commit   string
	}
}

func (w world) get(name string) change {
	w.t.Helper()
	obj := named(name)
	h.Must(w.t, w.Client.Get(w.t.Context(), client.ObjectKeyFromObject(obj), obj))
	return h.Decode[change](w.t, w.JSON(obj))
}

// state is the true condition and its reason, as in "Ready Succeeded"; empty until this generation has been seen.
func (c change) state() string {
	var states []string
	for _, condition := range c.Status.Conditions {
		if condition.Status == metav1.ConditionTrue && c.Status.ObservedGeneration == c.Metadata.Generation {
			states = append(states, condition.Type+" "+condition.Reason)
		}
	}
	return strings.Join(states, " and ")
}

func (c change) message() string {
	if ready := meta.FindStatusCondition(c.Status.Conditions, "Ready"); ready != nil {
		return ready.Message
	}
	return ""
}

// await waits for an object's state, with a message that has these words.
func (w world) await(name, state string, words ...string) (c change) {
	w.t.Helper()
	lacks := func(word string) bool { return !strings.Contains(c.message(), word) }
	if !h.Poll(func() bool { c = w.get(name); return c.state() == state && !slices.ContainsFunc(words, lacks) }) {
		w.t.Fatalf("%s is %q, saying %q; want %q, saying %q", name, c.state(), c.message(), state, words)
	}
	return c
}

// awaitPass returns once the controller has read the objects afresh and dealt with them all.
func (w world) awaitPass() {
	w.t.Helper()
	w.create(manifest("zz-last", "edit: {}, paused: true"))
	w.await("zz-last", "Stalled Paused")
	w.delete("zz-last")
}

// workflowsOf lists the IDs of the workflows that an object has asked for.
func (w world) workflowsOf(name string) (ids []string) {
	w.t.Helper()
	for _, workflow := range w.history() {
		if workflow.RequestedBy == "NetworkChange "+name {
			ids = append(ids, workflow.ID)
		}
	}
	return ids
}

type workflow struct {
	ID, Phase, RequestedBy, Ticket string
	Proofs                         []struct{ Name, Outcome string }
}

func (w world) history() []workflow {
	w.t.Helper()
	return h.Decode[[]workflow](w.t, w.Cnoctl("history", "-o", "json").Expect(exitDone).Stdout)
}

// Each scenario starts from the steady cluster that the one before it left, with no object in it.
func TestNetworkChanges(t *testing.T) {
	type scenario struct {
		name string
		run  func(world)
	}
	inBoth := []scenario{
		{"the CRD comes later", crdComesLater},
		{"only administrators may ask", onlyAdministratorsMayAsk},
		{"refused hosts are measured once", refusedHostsAreMeasuredOnce},
		{"saved, synced, killed in each round and awaited", savedSyncedKilledAndAwaited},
		{"killed after every write", killedAfterEveryWrite},
		{"an ended change never runs again", endedChangeNeverRunsAgain},
		{"edits that need no workflow", editsThatNeedNoWorkflow},
		{"steering", steering},
		{"aborted outside its window", abortedOutsideItsWindow},
		{"live", liveChange},
		{"forced", forcedChange},
	}
	// But for the edit that awaits approval, none of these depends on the operator, so each runs once.
	inOne := map[string][]scenario{
		"stock":  {{"turns", turns}, {"without CEL", withoutCEL}},
		"native": {{"removals", removals}, {"saved again later", savedAgainLaterRunsAgain}, {"behind an edit that awaits approval", behindUnapprovedEdit}},
	}
	for _, mode := range []string{"stock", "native"} {
		t.Run(mode, func(t *testing.T) {
			shared := newWorld(t, mode == "native", sandbox.Options{})
			for _, s := range slices.Concat(inBoth, inOne[mode]) {
				passed := t.Run(s.name, func(t *testing.T) {
					w := shared
					w.t = t
					w.ReportTo(t)
					s.run(w)
					h.Must(t, w.Client.DeleteAllOf(t.Context(), named("")))
				})
				if !passed {
					return
				}
			}
			for line := range strings.Lines(shared.log.String()) {
				if strings.Contains(line, "forbidden") {
					t.Errorf("the role lacks a permission: %s", line)
				}
			}
		})
	}
}
