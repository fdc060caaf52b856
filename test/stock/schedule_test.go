package stock_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	h "github.com/cnoctl/cnoctl/test/harness"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
)

// withCanary is the cluster of the scheduled scenarios.
func withCanary() sandbox.Options {
	return sandbox.Options{Masters: 1, Workers: 1, Pools: map[string]int{"canary": 1}}
}

func scheduledScenarios() []scenario {
	return []scenario{
		{"canary-first", lowerMTUCanaryFirst}, {"masters-last", enableIPsecMastersLast}, {"masters-spared", abortDisableBeforeTheMasters},
	}
}

func TestTheStockModelOnASchedule(t *testing.T) {
	chain(t, onModel(t, withCanary()), scheduledScenarios())
}

// expectBootsInTurn requires that these nodes have booted since an earlier count, each after the one before was back.
func (w world) expectBootsInTurn(earlier int, nodes ...string) {
	w.t.Helper()
	var booted []string
	boots := w.Boots()[earlier:]
	for i, boot := range boots {
		booted = append(booted, boot.Node)
		h.Equal(w.t, boot.Node+" waited for its turn", i == 0 || boots[i-1].Finish < boot.Start, true)
	}
	h.Equal(w.t, "the nodes that booted", booted, nodes)
}

func (w world) pausedPools() (paused []string) {
	for _, pool := range []string{"canary", "master", "worker"} {
		if w.Pool(pool).Spec.Paused {
			paused = append(paused, pool)
		}
	}
	return paused
}

func lowerMTUCanaryFirst(w world) {
	earlier := len(w.Boots())
	w.Cnoctl(migrate(roomyMTU, "--pool-order", "canary,master,worker", "--hold-after", "canary")...).
		Expect(exitUnderWay, "canary (then hold), master, worker", "Finishes:", "pool canary has finished this round")
	w.expectBootsInTurn(earlier, "canary-0")
	h.Equal(w.t, "paused pools", w.pausedPools(), []string{"master", "worker"})

	w.Cnoctl("resume").Expect(exitUnderWay, "pool canary has finished this round")
	w.expectBootsInTurn(earlier, "canary-0", "master-0", "worker-0", "canary-0")

	w.Cnoctl("resume").Expect(exitDone, "Succeeded")
	w.expectBootsInTurn(earlier, "canary-0", "master-0", "worker-0", "canary-0", "master-0", "worker-0")
	w.ExpectPodMTU(roomyMTU)
	h.Equal(w.t, "paused pools", len(w.pausedPools()), 0)
}

func (w world) machineConfigDegraded() bool {
	conditions := h.Find[configv1.ClusterOperator](w.World, "", "machine-config").Status.Conditions
	return slices.ContainsFunc(conditions, func(c configv1.ClusterOperatorStatusCondition) bool {
		return c.Type == configv1.OperatorDegraded && c.Status == configv1.ConditionTrue
	})
}

// enableIPsecMastersLast has stock make a whole pass while the MCO is degraded, which must not cost the MachineConfigs.
func enableIPsecMastersLast(w world) {
	if !w.ReleaseAtLeast("4.15") {
		return
	}
	makeRoomForIPsec(w)
	earlier := len(w.Boots())
	w.Cnoctl("ipsec", "enable", "--yes", "--pool-order", "canary,worker,master", "--hold-after", "worker").
		Expect(exitUnderWay, "machine-config is Degraded", "pool worker has finished this round")
	w.Eventually("the MCO is degraded", w.machineConfigDegraded)
	w.PatchOperatorConfig(`{"logLevel":"Debug"}`)
	w.Eventually("stock has made a pass", func() bool { return w.Applied().LogLevel == operv1.Debug && w.idle() })
	h.Equal(w.t, "IPsec at the hold", w.ipsec(), ipsec{MachineConfigs: true, Hosts: 2})

	w.Cnoctl("resume").Expect(exitDone, "Succeeded")
	w.expectBootsInTurn(earlier, "canary-0", "worker-0", "master-0")
	h.Equal(w.t, "IPsec", w.ipsec(), w.ipsecOn())
	h.Equal(w.t, "paused pools", len(w.pausedPools()), 0)
	w.Eventually("the MCO has recovered", func() bool { return !w.machineConfigDegraded() })
}

// abortDisableBeforeTheMasters needs the IPsec MachineConfigs back while stock makes none, and stock to own them afterwards.
func abortDisableBeforeTheMasters(w world) {
	if !w.ReleaseAtLeast("4.15") {
		return
	}
	makeRoomForIPsec(w)
	w.Cnoctl("ipsec", "enable", "--yes").Expect(exitDone)
	earlier := len(w.Boots())
	w.Cnoctl("ipsec", "disable", "--yes", "--pool-order", "canary", "--hold-after", "canary").
		Expect(exitUnderWay, "pool canary has finished this round")
	w.Eventually("the MCO is degraded", w.machineConfigDegraded)

	w.Cnoctl("abort", "--now", "--yes").Expect(exitDone, "Aborted")
	w.expectBootsInTurn(earlier, "canary-0", "canary-0")
	h.Equal(w.t, "IPsec", w.ipsec(), w.ipsecOn())
	h.Equal(w.t, "paused pools", len(w.pausedPools()), 0)

	w.Cnoctl("ipsec", "disable", "--yes").Expect(exitDone, "Succeeded")
	h.Equal(w.t, "IPsec at the end", w.ipsec(), ipsec{})
}

func TestWindowsFromTheCommandLine(t *testing.T) {
	w := onModel(t, withCanary())
	for want, flags := range map[string][]string{
		`no machine config pool "gpu"`: {"--pool-order", "gpu"},
		"is not a time zone":           {"--window", "Mon 22:00-02:00 Europe/Berln"},
		"is too short":                 {"--window", "Mon 22:00-23:00", "--node-time", "1h"},
	} {
		w.CnoctlReadOnly(migrate(roomyMTU, flags...)...).Expect(exitRefused, want)
	}
	w.CnoctlReadOnly("migrate", "gateway", "--to", "local", "--yes", "--window", "Mon 22:00-02:00").Expect(exitRefused, "reboots no node")

	inThreeDays := time.Now().UTC().AddDate(0, 0, 3).Format("Mon") + " 10:00-12:00"
	w.HoldNode("worker-0", sandbox.StageRebooting)
	cmd := w.StartCnoctl(migrate(roomyMTU, "--window", "Mon-Sun 00:00-24:00", "--window", "canary="+inThreeDays)...)
	w.Eventually("the masters have had their window", func() bool { return w.Machines()["master-0"].Migrating })
	w.Eventually("only the canary waits", func() bool { return slices.Equal(w.pausedPools(), []string{"canary"}) })
	w.Cnoctl("status").Expect(exitDone, "Next opening:", "10:00 UTC", "until about")
	cmd.Interrupt()
	cmd.Wait().Expect(exitUnderWay, "in-cluster runner", "No window opens")
	h.Equal(t, "paused pools once the runner has stopped", w.pausedPools(), []string{"canary", "master", "worker"})

	w.ReleaseNode("worker-0")
	w.CnoctlReadOnly("pause", "--pool", "gpu").Expect(exitRefused, `no machine config pool "gpu"`)
	w.Cnoctl("pause", "--pool", "canary", "--reason", "training run").Expect(exitDone, "pool canary was paused by", "training run")
	w.Cnoctl("resume", "--pool", "canary", "--window", "").Expect(exitDone, "Succeeded")
	w.ExpectPodMTU(roomyMTU)
	h.Equal(t, "paused pools", len(w.pausedPools()), 0)
}

func TestATimeoutAtAPausedPoolAndThenAnAbort(t *testing.T) {
	w := onModel(t, withCanary())
	w.Cnoctl(migrate(roomyMTU, "--pool-order", "canary,master", "--hold-after", "canary")...).Expect(exitUnderWay)
	w.Cnoctl("pause", "--pool", "master").Expect(exitDone)

	stopped := w.Cnoctl("resume", "--timeout", "2s").Expect(exitUnderWay,
		"No node is rebooting, and none starts until you run: cnoctl resume --pool master")
	h.Equal(t, "how often the plan and the status name the cluster", strings.Count(stopped.Stdout, "Cluster:"), 2)
	h.Equal(t, "a runner is named after it has stopped", strings.Contains(stopped.Stdout, "Run by:"), false)

	w.Cnoctl("abort", "--now", "--yes", "--reason", "the canary is slow").Expect(exitDone, "Aborted")
	w.Cnoctl("history", w.Checkpoint().ID, "-o", "markdown").Expect(exitDone,
		"Released the hold after pool canary", "cnoctl | the canary is slow |", "| Node reboots | 2 |")
	h.Equal(t, "paused pools", len(w.pausedPools()), 0)
}
