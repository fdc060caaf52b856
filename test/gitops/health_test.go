package gitops_test

import (
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

// argoHealth runs the recipe's script as Argo CD does: with the object as obj, and without the string library.
func argoHealth(t testing.TB, obj *unstructured.Unstructured) (status, message string) {
	t.Helper()
	var argo struct {
		Spec struct {
			ResourceHealthChecks []struct{ Group, Kind, Check string }
		}
	}
	h.Must(t, yaml.Unmarshal([]byte(h.RecipeFile(t, "argocd-health.yaml")), &argo))
	check := argo.Spec.ResourceHealthChecks[0]
	h.Equal(t, "the kind that the script is for", check.Kind+"."+check.Group, obj.GroupVersionKind().GroupKind().String())

	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenBase(state)
	state.SetGlobal("obj", toLua(state, obj.Object))
	h.Must(t, state.DoString(check.Check))
	result := state.Get(-1)
	return lua.LVAsString(state.GetField(result, "status")), lua.LVAsString(state.GetField(result, "message"))
}

func toLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch value := value.(type) {
	case bool:
		return lua.LBool(value)
	case int64:
		return lua.LNumber(value)
	case string:
		return lua.LString(value)
	case []any:
		for _, item := range value {
			table.Append(toLua(state, item))
		}
	case map[string]any:
		for key, field := range value {
			table.RawSetString(key, toLua(state, field))
		}
	default:
		return lua.LNil
	}
	return table
}

// health is what each tool makes of a NetworkChange.
type health struct {
	Flux kstatus.Status
	Argo string
	// ACM says whether the next wave starts.
	ACM bool
}

var (
	underWay  = health{Flux: kstatus.InProgressStatus, Argo: "Progressing"}
	failed    = health{Flux: kstatus.FailedStatus, Argo: "Degraded"}
	suspended = health{Flux: kstatus.FailedStatus, Argo: "Suspended"}
	done      = health{Flux: kstatus.CurrentStatus, Argo: "Healthy", ACM: true}
)

// judges are the three tools, looking at one cluster.
type judges struct {
	world
	hub hub
}

func (j judges) change(name string) *unstructured.Unstructured {
	obj := h.Objects(j.t, h.RecipeFile(j.t, "change.yaml"))[0]
	h.Must(j.t, j.Client.Get(j.t.Context(), client.ObjectKey{Name: name}, obj))
	return obj
}

// expect waits until Argo CD would show these words of a change, and then asks each tool about that same reading.
func (j judges) expect(name, words string, want health) {
	j.t.Helper()
	var obj *unstructured.Unstructured
	var got health
	var message string
	said := h.Poll(func() bool {
		obj = j.change(name)
		got.Argo, message = argoHealth(j.t, obj)
		return strings.Contains(message, words)
	})
	if !said {
		j.t.Fatalf("%s never said %q: %s", name, words, j.JSON(obj.Object["status"]))
	}
	result, err := kstatus.Compute(obj)
	h.Must(j.t, err)
	got.Flux = result.Status

	obj.SetName(changeName) // the policies name one change
	compliance := "NonCompliant"
	if j.hub.complies("1", obj) {
		compliance = "Compliant"
	}
	j.hub.report(1, compliance)
	got.ACM = j.hub.started() == "[1][2]"
	for _, wave := range []string{"2", "3"} {
		h.Equal(j.t, "compliance in wave "+wave, j.hub.complies(wave, obj), got.ACM)
	}
	h.Equal(j.t, name+", saying "+message, got, want)
}

func TestEachToolReadsANetworkChangeRightly(t *testing.T) {
	applyFiles(t, suite.Server(t).Client, "../../manifests/operator/crd.yaml")
	installRecipes(t, suite.Server(t).Client)
	j := judges{world: newWorld(t, true), hub: hub{t, suite.Server(t).Client}}
	j.hub.report(2, "")
	change, recipe := h.RecipeFile(t, "change.yaml"), h.ArgoCD(t)
	if enforced := j.hub.resolve(changeName, "1").Spec.ObjectTemplates[0].ObjectDefinition; j.JSON(enforced) != j.JSON(h.Objects(t, change)[0].Object) {
		t.Errorf("the policy enforces another change than change.yaml: %s", j.JSON(enforced))
	}
	const unread = "yet to read"
	change += "  options: {pauseAfterStep: true}\n"

	j.StopOperator()
	sync := j.StartSync(recipe, append(j.NetworksInGit(), change)...)
	j.expect(changeName, unread, underWay)

	j.HoldNode("worker-0", sandbox.StagePicked)
	j.StartOperator()
	j.AwaitStage("worker-0", sandbox.StagePicked)
	j.expect(changeName, "pool worker", underWay)

	// No plan leads to another Geneve port.
	sync.Commit(strings.NewReplacer(changeName, "port", "mtu: 1354", "genevePort: 6082").Replace(change))
	j.expect("port", changeName, underWay)

	j.DegradeNode("worker-0", "the disk is full")
	j.ReleaseNode("worker-0")
	j.expect(changeName, "the disk is full", failed)
	j.expect("port", "is stalled", failed)

	j.StopOperator()
	sync.Commit(change + "  paused: true\n")
	j.expect(changeName, unread, underWay)
	j.StartOperator()
	j.expect(changeName, "spec.paused", suspended)

	sync.Commit(change)
	j.Heal("worker-0")
	j.expect(changeName, "spec.schedule.proceed", suspended)

	sync.Commit(change + "  schedule: {proceed: step-2}\n")
	j.expect(changeName, "is complete", done)
	j.ExpectPodMTU(1354)
	j.expect("port", "genevePort", failed)

	told, _, err := unstructured.NestedString(j.change(changeName).Object, "status", "commit")
	h.Must(t, err)
	j.commitExactly(sync, recipe, told)
}

// expectNetworksCurrent checks that Flux, which waits for all that it applies, would not wait for the Network objects.
func (w world) expectNetworksCurrent() {
	w.t.Helper()
	for _, obj := range h.Objects(w.t, w.NetworksInGit()...) {
		h.Must(w.t, w.Client.Get(w.t.Context(), client.ObjectKeyFromObject(obj), obj))
		result, err := kstatus.Compute(obj)
		h.Must(w.t, err)
		h.Equal(w.t, obj.GetAPIVersion()+": "+result.Message, result.Status, kstatus.CurrentStatus)
	}
}
