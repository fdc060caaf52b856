package gitops_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

const mtuField = "spec.defaultNetwork.ovnKubernetesConfig.mtu"

// told returns the paragraph of a command's output that says what to commit.
func (w world) told(result h.Result) string {
	w.t.Helper()
	_, text, found := strings.Cut(result.Stdout, "commit this:\n")
	if !found {
		w.t.Fatalf("nothing says what to commit:\n%s", result.Stdout)
	}
	text, _, _ = strings.Cut(text, "\n\n")
	return text
}

// state is all that a needless sync could disturb.
func (w world) state() map[string]string {
	operator, cluster := w.OperatorConfig(), w.ClusterConfig()
	state := map[string]string{
		"operator config": w.JSON([]any{operator.Generation, operator.Spec}), "cluster config": w.JSON(cluster.Spec),
		"applied": w.JSON(w.Applied()), "last workflow": w.Journal()[0].ID, "reboots": w.JSON(w.Reboots()),
		"degraded": w.Condition("Degraded").Message,
	}
	var configs mcfgv1.MachineConfigList
	h.Must(w.t, w.Client.List(w.t.Context(), &configs))
	for _, config := range configs.Items {
		state[config.Name] = w.JSON([]any{config.Generation, config.Labels, config.Annotations})
	}
	return state
}

// commitExactly commits what cnoctl has said, syncs with nothing ignored, and expects the cluster to see no change.
func (w world) commitExactly(sync *h.Sync, recipe h.Recipe, told string) {
	w.t.Helper()
	w.settle()
	before := w.state()
	sync.CommitAsTold(told)
	sync.Follow(recipe.IgnoringNothing())
	w.settle()
	h.Equal(w.t, "the cluster after the commit", w.state(), before)
	sync.Follow(recipe)
	w.expectNetworksCurrent()
}

// underSync runs commands while a recipe's sync holds the values from before each.
func underSync(recipe h.Recipe, lines ...string) func(world) {
	return func(w world) {
		sync := w.StartSync(recipe, w.NetworksInGit()...)
		for _, line := range lines {
			syncs := sync.Count()
			result := w.run(line).Expect(exitDone, "Succeeded")
			w.t.Logf("%s: %d syncs", line, sync.Count()-syncs)
			w.commitExactly(sync, recipe, w.told(result))
		}
	}
}

func TestAChangeRunsUnderASyncAndSaysWhatToCommit(t *testing.T) {
	inBothModes(t,
		scenario{"Argo CD", underSync(h.ArgoCD(t),
			"ipsec enable", "migrate gateway --to local", "migrate cluster-network --to 10.128.0.0/13")},
		// The second change rewrites the MachineConfigs that the first has put in Git.
		scenario{"Flux", underSync(h.Flux(t),
			"migrate mtu --to 8800 --machine-mtu 9000 --interface eth0 --fewest-reboots",
			"migrate mtu --to 1354 --machine-mtu 1500 --interface eth0 --fewest-reboots")},
		scenario{"the evidence says the same", evidenceAgrees},
		scenario{"an abort", abortUnderSync},
		scenario{"an edit that needs no workflow", directEditUnderSync},
		scenario{"the preflight names pools and MachineConfigs", preflightNamesRivals},
	)
}

// abortUnderSync has the new value committed too early, so that the abort must say to take it out.
func abortUnderSync(w world) {
	recipe := h.Flux(w.t)
	sync := w.StartSync(recipe, w.NetworksInGit()...)
	w.run("migrate mtu --to 1300 --pause-after-step").Expect(exitUnderWay)
	sync.CommitAsTold("# Merge \n" + withMTU(1300))
	w.commitExactly(sync, recipe, w.told(w.run("abort").Expect(exitDone, "Aborted", "mtu: 1354")))
}

func directEditUnderSync(w world) {
	recipe := h.ArgoCD(w.t)
	sync := w.StartSync(recipe, w.NetworksInGit()...)
	file := filepath.Join(w.t.TempDir(), "ports.yaml")
	h.Must(w.t, os.WriteFile(file, []byte(`{"apiVersion":"cnoctl.io/v1alpha1","kind":"NetworkChange","metadata":{"name":"ports"},
 "spec":{"edit":{"clusterConfig":{"serviceNodePortRange":"30000-33000"}}}}`), 0o600))
	told := w.told(w.Cnoctl("apply", "-f", file, "--yes").Expect(exitDone, "needs no workflow"))
	h.Contains(w.t, told, "config.openshift.io/v1", "serviceNodePortRange: 30000-33000")
	w.commitExactly(sync, recipe, told)
}

func evidenceAgrees(w world) {
	id := w.Journal()[0].ID
	told := w.told(w.CnoctlReadOnly("history", id).Expect(exitDone))
	h.Contains(w.t, told, "mtu: 1354", "name: 99-worker-cnoctl-host-mtu")
	w.CnoctlReadOnly("history", id, "-o", "markdown").Expect(exitDone, "## What to commit\n\n```yaml\n"+told+"```")

	type object struct {
		Action   string
		Manifest json.RawMessage
	}
	var actions, manifests []string
	for _, o := range h.Decode[struct{ Commit []object }](w.t, w.CnoctlReadOnly("history", id, "-o", "json").Stdout).Commit {
		actions, manifests = append(actions, o.Action), append(manifests, string(o.Manifest))
	}
	h.Equal(w.t, "actions", actions, []string{"Merge", "Add", "Add"})
	h.Equal(w.t, "manifests", h.Objects(w.t, manifests...), h.Objects(w.t, told))
}

func preflightNamesRivals(w world) {
	const line = "migrate mtu --to 8800 --machine-mtu 9000 --interface eth0 --dry-run"
	if result := w.run(line).Expect(exitDone, "99-worker-cnoctl-host-mtu by kustomize-controller"); strings.Contains(result.Stdout, "spec.paused") {
		w.t.Errorf("no pool is in Git:\n%s", result.Stdout)
	}
	w.StartSync(h.Flux(w.t).IgnoringNothing(),
		`{"apiVersion":"machineconfiguration.openshift.io/v1","kind":"MachineConfigPool","metadata":{"name":"worker"},"spec":{"paused":false}}`)
	w.run(line).Expect(exitDone, "spec.paused is managed in pool worker by kustomize-controller")
}

func operatorConfig(spec string) string {
	return `{"apiVersion":"operator.openshift.io/v1","kind":"Network","metadata":{"name":"cluster"},"spec":` + spec + `}`
}

func withMTU(mtu int) string {
	return operatorConfig(fmt.Sprintf(`{"defaultNetwork":{"ovnKubernetesConfig":{"mtu":%d}}}`, mtu))
}

func TestASyncThatIgnoresNothing(t *testing.T) {
	tool := h.ArgoCD(t).IgnoringNothing()
	inBothModes(t,
		scenario{"Git holds neither value", func(w world) {
			w.StartSync(tool, operatorConfig(`{"managementState":"Managed"}`))
			result := w.run("migrate mtu --to 1380 -o json").Expect(exitDone, `"action": "Merge"`)
			if strings.Contains(result.Stdout, tool.Manager) {
				w.t.Errorf("a warning names a tool that holds none of the fields:\n%s", result.Stdout)
			}
			w.ExpectPodMTU(1380)
		}},
		scenario{"Git holds the new value", func(w world) {
			w.StartSync(tool, withMTU(1360))
			if w.native {
				w.AwaitWorkflow("MTUMigration", "Pending")
			} else {
				w.AwaitCondition("Degraded", "True")
			}
			w.ExpectReboots(2)
			w.run("migrate mtu --to 1360").Expect(exitDone, "Succeeded")
			w.ExpectPodMTU(1360)
			w.ExpectReboots(4)
		}},
		scenario{"Git holds the old value", func(w world) {
			if w.native {
				oldValueAwaitsApproval(w, tool)
			} else {
				oldValueInterrupts(w, tool)
			}
			w.ExpectPodMTU(1340)
			w.ExpectReboots(6)
		}},
		scenario{"Git holds the old IPsec mode", func(w world) { oldModeIsConsent(w, tool) }},
	)
}

func oldValueAwaitsApproval(w world, tool h.Recipe) {
	sync := w.StartSync(tool, withMTU(1360))
	result := w.run("migrate mtu --to 1340").Expect(exitDone, "also managed by argocd-controller", mtuField, "Succeeded")
	w.AwaitWorkflow("MTUMigration", "Pending")

	sync.CommitAsTold(w.told(result))

	w.Eventually("the way back is dropped", func() bool { return w.Checkpoint().Phase == "Succeeded" })
}

func oldValueInterrupts(w world, tool h.Recipe) {
	sync := w.StartSync(tool, withMTU(1360))
	w.run("migrate mtu --to 1340 --pause-after-step").Expect(exitUnderWay, "also managed by argocd-controller", mtuField)
	// The next sync comes once the second round is under way.
	sync.Stop()
	w.HoldNode("worker-0", sandbox.StagePicked)
	cmd := w.StartCnoctl("resume", "--yes")
	w.AwaitStage("worker-0", sandbox.StagePicked)

	sync = w.StartSync(tool, withMTU(1360))

	cmd.Wait().Expect(exitFailure, "interrupted", "GitOps sync ignore")
	w.AwaitCondition("Degraded", "True")
	w.ReleaseNode("worker-0")
	sync.Commit(withMTU(1340))
	w.run("resume").Expect(exitDone, "Succeeded")
}

// oldModeIsConsent shows the worst case: unlike an MTU, an IPsec mode is an edit that either operator acts on unasked.
func oldModeIsConsent(w world, tool h.Recipe) {
	w.run("ipsec enable --mode external").Expect(exitDone, "Succeeded")
	w.ExpectReboots(7)

	w.StartSync(tool, operatorConfig(`{"defaultNetwork":{"ovnKubernetesConfig":{"mtu":1340,"ipsecConfig":{"mode":"Disabled"}}}}`))

	w.AwaitRound(8)
}
