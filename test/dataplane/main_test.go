//go:build dataplane && linux

// Package dataplane_test runs the real OVN-Kubernetes and Multus under an operator, with traffic between
// pods while the real cnoctl changes the network. docs/development/dataplane.md says what is real and what stands in.
//
// A scenario is a function in this package and a line in this file. Those of one operator share an install, so each
// must start from whatever the ones before it have left. The live ones come before additional-network, whose network
// would have them refused.
package dataplane_test

import (
	"flag"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cnoctl/cnoctl/test/dataplane/cluster"
)

var (
	programs = flag.String("programs", "", "the folder of prebuilt programs")
	stockDir = flag.String("stock", "", "the folder of a build of the stock operator of OpenShift 4.22")
	cnoctl   = flag.String("cnoctl", "", "a prebuilt cnoctl")
)

func TestMain(m *testing.M) { cluster.Main(m) }

// world is the lab as the scenarios see it.
type world struct{ *cluster.Lab }

// scenario starts from whatever those before it have left, so that any of them can be picked.
type scenario struct {
	name string
	run  func(world)
}

// inTurn runs scenarios on one lab, which the first to be picked installs. A network that does not come to rest ends them all.
func inTurn(t *testing.T, install func(world), scenarios ...scenario) {
	var w world
	for _, s := range scenarios {
		sound := true
		t.Run(s.name, func(sub *testing.T) {
			sound = false
			fresh := w.Lab == nil
			if fresh {
				w.Lab = cluster.New(t, cluster.Options{Programs: *programs, Cnoctl: *cnoctl})
				sub.Logf("not run, for want of their programs: %v", cluster.NotRun)
			}
			w.T = sub
			defer func() { w.T = t }()
			if fresh {
				install(w)
			}
			w.AwaitRest()
			sound = true
			s.run(w)
		})
		if !sound {
			t.FailNow()
		}
	}
}

func TestOurOperator(t *testing.T) {
	inTurn(t, world.Install,
		scenario{"install", carriesTraffic},
		scenario{"check-mtu", checkMTU},
		scenario{"service", service},
		scenario{"network-policy", networkPolicy},
		scenario{"admin-network-policy", adminNetworkPolicy},
		scenario{"egress-firewall", egressFirewall},
		// A live change is refused once there is an additional network with no MTU of its own.
		scenario{"live-down", lowerLive},
		scenario{"live-abort", abortLive},
		scenario{"live-up", raiseLive},
		scenario{"additional-network", additionalNetwork},
		scenario{"mtu-down", lowerMTU},
		scenario{"mtu-up", raiseMTU},
		scenario{"mtu-abort", abortMTU},
		scenario{"gateway", gatewayModes},
		scenario{"subnets", moveSubnets},
		scenario{"upgrade", upgrade},
		scenario{"geneve-port", forceGenevePort},
		scenario{"dual-stack", dualStack},
	)
}

// podsOf returns the pods that have one of these values of the label app.
func (w world) podsOf(apps ...string) map[types.UID]corev1.Pod {
	pods := map[types.UID]corev1.Pod{}
	for _, pod := range w.Pods() {
		if slices.Contains(apps, pod.Labels["app"]) && pod.DeletionTimestamp == nil {
			pods[pod.UID] = pod
		}
	}
	if len(pods) < len(apps) {
		w.T.Fatalf("%v have only %d pods", apps, len(pods))
	}
	return pods
}

// survivors counts the pods that have not been deleted.
func (w world) survivors(pods map[types.UID]corev1.Pod) (n int) {
	for _, pod := range w.Pods() {
		if _, old := pods[pod.UID]; old && pod.DeletionTimestamp == nil {
			n++
		}
	}
	return n
}
