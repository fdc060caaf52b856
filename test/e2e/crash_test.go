package e2e_test

import (
	"fmt"
	"testing"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

// endState is what a crash must make no difference to.
type endState struct {
	Applied              *operv1.NetworkSpec
	Written              operv1.NetworkSpec
	Published, OVNConfig string
	Templates            map[string]string
	Machines             map[string]sandbox.Machine
	Reboots              map[string]int
	Journal, IPsec       []string
}

// onAnotherPort is a cluster whose Geneve port IPsec does not cover.
func onAnotherPort() sandbox.Options {
	return sandbox.Options{OperatorConfig: &operv1.NetworkSpec{DefaultNetwork: operv1.DefaultNetworkDefinition{
		Type: operv1.NetworkTypeOVNKubernetes, OVNKubernetesConfig: &operv1.OVNKubernetesConfig{GenevePort: new(uint32(6082))},
	}}}
}

// playThrough forces the standard Geneve port, and then enables IPsec, which lowers the MTU first.
// Run carries out a command whose plan has so many steps.
func playThrough(t *testing.T, w *h.World, run func(steps int, args ...string)) endState {
	w.PatchOVN(`{"genevePort":6081}`)
	awaitRejection(w, "6081")
	run(1, "force-reset", "--yes")
	w.AwaitWorkflow("ForceReset", "Succeeded")
	run(4, "ipsec", "enable", "--yes")
	w.AwaitWorkflow("IPsecEnable", "Succeeded")
	return endState{
		Applied: w.Applied(), Written: w.OperatorConfig().Spec, Published: w.JSON(w.ClusterConfig().Status), OVNConfig: w.OVNConfig(),
		Templates: w.PodTemplates(), Machines: w.Machines(), Reboots: w.Reboots(), Journal: outcomes(w), IPsec: ipsecObjects(t, w),
	}
}

func TestKillingTheOperatorInEveryPhaseChangesNothing(t *testing.T) {
	program := suite.Program(t, "cluster-network-operator")
	var unbroken endState
	t.Run("unbroken", func(t *testing.T) {
		w := suite.New(t, h.Options{Cluster: onAnotherPort()})
		unbroken = playThrough(t, w, func(_ int, args ...string) { w.Cnoctl(args...).Expect(exitDone) })
	})
	t.Run("killed", func(t *testing.T) {
		w := suite.New(t, h.Options{Cluster: onAnotherPort(), Operator: h.Process(program)})
		killed := playThrough(t, w, func(steps int, args ...string) { runKillingInEveryPhase(t, w, steps, args) })
		h.Equal(t, "the end state", killed, unbroken)
		w.ExpectReboots(3)
	})
}

// runKillingInEveryPhase sends SIGKILL to the operator as each phase is stored,
// before the writer hears of it, and then starts it again.
func runKillingInEveryPhase(t *testing.T, w *h.World, steps int, args []string) {
	places := []string{"1 Pending"}
	for step := 1; step <= steps; step++ {
		for _, phase := range []string{"Validating", "Rendering", "RollingOut", "WaitingForMachines", "Finalizing"} {
			places = append(places, fmt.Sprintf("%d %s", step, phase))
		}
	}
	places = append(places, fmt.Sprintf("%d Succeeded", steps))

	earlier, seen, kills := w.Checkpoint().ID, map[string]bool{}, make(chan string, len(places))
	w.AfterWrite(func(write h.Write) {
		if stored, ok := write.Stored(); ok && stored.ID != earlier && !seen[stored.Place()] {
			seen[stored.Place()] = true
			w.KillOperator()
			kills <- stored.Place()
		}
	})
	cmd := w.StartCnoctl(args...)
	for _, place := range places {
		w.Eventually("the operator is killed at "+place, func() bool { return len(kills) > 0 })
		h.Equal(t, "the place of the kill", <-kills, place)
		w.StartOperator()
	}
	cmd.Wait().Expect(exitDone)
	w.AfterWrite(nil)
}
