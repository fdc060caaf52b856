//go:build dataplane && linux

package dataplane_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox/realstock"
	"github.com/cnoctl/cnoctl/test/dataplane/cluster"
	h "github.com/cnoctl/cnoctl/test/harness"
)

// stockOperator is the real stock operator, through its stops and starts.
type stockOperator struct {
	// owner is the test that it must not outlive.
	owner   *testing.T
	process *realstock.Process
	// replaced is whether ours has taken over.
	replaced bool
}

func TestTheStockOperator(t *testing.T) {
	if *stockDir == "" {
		t.Skip("set STOCK_DIR to run these scenarios")
	}
	stock := &stockOperator{owner: t}
	inTurn(t, stock.install,
		scenario{"stock-install", carriesTraffic},
		scenario{"stock-admin-network-policy", adminNetworkPolicy},
		scenario{"stock-egress-firewall", egressFirewall},
		scenario{"stock-gateway", gatewayModes},
		scenario{"stock-live", lowerAndRaiseLive},
		scenario{"takeover", stock.takeOver},
		scenario{"hand-back", stock.handBack},
	)
}

func (s *stockOperator) start(w world) {
	log, err := os.OpenFile(filepath.Join(s.owner.ArtifactDir(), "stock.log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	h.Must(w.T, err)
	process, err := realstock.Start(w.T.Context(), w.Server, realstock.Options{Dir: *stockDir, Log: log})
	h.Must(w.T, err)
	h.Must(w.T, log.Close())
	s.process = process
	s.owner.Cleanup(func() { h.Must(s.owner, process.Kill()) })
}

func (s *stockOperator) install(w world) {
	s.start(w)
	w.Await("stock publishes the network", 3*time.Minute, func() bool { return w.podMTU() != 0 })
	w.AwaitInstalled()
}

// runsOurPods goes by the ConfigMap of scripts, which only our ovnkube-node mounts.
func (w world) runsOurPods() bool {
	return strings.Contains(w.JSON(h.Get[appsv1.DaemonSet](w.World, "openshift-ovn-kubernetes", ovnNode).Spec.Template), "ovnkube-node-scripts")
}

func (s *stockOperator) takeOver(w world) {
	stocks := w.podsOf(networkApps...)
	image := w.OVNNode().Spec.Template.Spec.Containers[0].Image
	w.losslessly("taking over", func() {
		h.Must(w.T, s.process.Stop())
		w.Operate(map[string]string{"RELEASE_VERSION": cluster.Release, "OVN_IMAGE": image, "MULTUS_IMAGE": image})
		w.Await("ours has adopted the nodes", 2*time.Minute, func() bool {
			return w.OVNNode().Labels["cnoctl.io/managed"] != "" && w.Condition("WorkflowComplete").Status == "True"
		})
		w.AwaitRest()
	})
	h.Equal(w.T, "stock's pods that still run", w.survivors(stocks), len(stocks))

	w.losslessly("our pods replacing stock's", func() { w.rolling("migrate gateway --to local") })
	h.Equal(w.T, "ovnkube-node is ours", w.runsOurPods(), true)
	w.RenewTrafficPods(nil)
	w.expectQuiet("new pods after the takeover")
	s.replaced = true
}

func (s *stockOperator) handBack(w world) {
	if !s.replaced {
		s.takeOver(w)
	}
	ours, untouched := w.podsOf(ovnNode), w.podsOf("multus")
	w.losslessly("handing back", func() {
		w.StopOperator()
		s.start(w)
		w.Await("stock has replaced our pods", 4*time.Minute, func() bool { return !w.runsOurPods() && w.survivors(ours) == 0 })
		w.AwaitRest()
		w.Run("cleanup --yes").Expect(0)
	})
	h.Equal(w.T, "pods that we never replaced", w.survivors(untouched), len(untouched))
	h.Equal(w.T, "Degraded under stock", w.Condition("Degraded").Message, "")
	w.RenewTrafficPods(nil)
	w.expectQuiet("new pods after the hand-back")
}
