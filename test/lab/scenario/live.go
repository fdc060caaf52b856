//go:build linux

package scenario

import (
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
	"github.com/cnoctl/cnoctl/test/lab"
)

// ManagementPort is a host's link to the pods.
const ManagementPort = "ovn-k8s-mp0"

const (
	// residents is how many pods each node has throughout.
	residents = 3
	// containerStart is the time from a new pod's network to its first packet.
	containerStart = time.Second
	// abortedFrom leaves room for both a rise and a fall.
	abortedFrom = 1350
)

// liveCluster has several pods on each node, all of which talk to each other and to every management port.
type liveCluster struct {
	*cluster
	traffic lab.Traffic
	// pods holds all that the scenario has made and not removed. The cluster's mutex guards it.
	pods []*Plugged
}

func (l Lab) newLiveCluster(t *testing.T, mtu uint32) *liveCluster {
	config := &operv1.NetworkSpec{DefaultNetwork: operv1.DefaultNetworkDefinition{
		Type: operv1.NetworkTypeOVNKubernetes, OVNKubernetesConfig: &operv1.OVNKubernetesConfig{MTU: &mtu},
	}}
	opts := h.Options{Cluster: sandbox.Options{OperatorConfig: config}}
	c := &liveCluster{cluster: l.newCluster(t, opts), traffic: lab.Traffic{Pace: l.Pace.Following()}}
	for _, n := range c.rack.Nodes {
		c.join(&lab.Endpoint{Namespace: n.Host.Namespace, Address: n.ManagementAddress(), Node: n.Name})
		for range residents {
			pod, err := c.addPod(n)
			h.Must(t, err)
			c.join(pod.Endpoint)
		}
	}
	return c
}

// join leaves out the sizes, which will change.
func (c *liveCluster) join(end *lab.Endpoint) {
	c.traffic.Join(end.Address.String(), lab.Ends{"pods": {Namespace: end.Namespace, Address: end.Address, Node: end.Node}})
}

func (c *liveCluster) addPod(n *Node) (*Plugged, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	pod, err := c.rack.AddPod(n, n.Plugin)
	if err == nil {
		c.pods = append(c.pods, pod)
	}
	return pod, err
}

func (c *liveCluster) removePod(pod *Plugged) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pods = slices.DeleteFunc(c.pods, func(other *Plugged) bool { return other == pod })
	return c.rack.RemovePod(c.nodes[pod.Node], pod)
}

// churn makes one pod after another on a node. Each takes part in the traffic for a while, and every other one then goes.
func (c *liveCluster) churn(n *Node, stop <-chan struct{}) (made int) {
	lab.Repeat(0, stop, func() bool {
		pod, err := c.addPod(n)
		if err == nil {
			made++
			time.Sleep(containerStart)
			c.join(pod.Endpoint)
			time.Sleep(containerStart)
			if c.traffic.Leave(pod.Address.String()); made%2 == 0 {
				err = c.removePod(pod)
			}
		}
		if err != nil {
			c.t.Errorf("a pod on %s: %v", n.Name, err)
		}
		return err == nil
	})
	return made
}

// change does something while packets flow and pods come and go. No node may reboot, and every pod must end with an MTU.
func (c *liveCluster) change(what string, mtu int, during func()) lab.Tally {
	c.t.Helper()
	reboots, began := c.Reboots(), time.Now()
	made := make([]int, len(c.rack.Nodes))
	carried := c.traffic.During(c.t, what, func() {
		stop := make(chan struct{})
		var churning sync.WaitGroup
		defer churning.Wait()
		defer close(stop)
		for i, n := range c.rack.Nodes {
			churning.Go(func() { made[i] = c.churn(n, stop) })
		}
		during()
		// Every flow then sends at its last size.
		time.Sleep(containerStart)
	})
	c.t.Logf("%s took %s, and the nodes made %v pods", what, time.Since(began).Round(time.Second), made)
	h.Equal(c.t, "reboots", c.Reboots(), reboots)
	c.expectEveryPod(mtu)
	var left corev1.PodList
	h.Must(c.t, c.Client.List(c.t.Context(), &left))
	for _, pod := range left.Items {
		h.Equal(c.t, "the app of pod "+pod.Name, pod.Labels["app"], "ovnkube-node")
	}
	return carried
}

func (c *liveCluster) expectEveryPod(mtu int) {
	c.t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, n := range c.rack.Nodes {
		n.Host.ExpectSteady(c.t, n.Name, ManagementPort, mtu)
	}
	for _, pod := range c.pods {
		pod.ExpectSteady(c.t, pod.Address.String(), pod.Cable.Device, mtu)
		pod.Cable.From.ExpectSteady(c.t, pod.Node, pod.Cable.Port, mtu)
	}
}

// expectNoLoss also requires packets of both these sizes, within nodes and between them.
func (c *liveCluster) expectNoLoss(carried lab.Tally, smallest, largest int) {
	c.t.Helper()
	carried.ExpectNoLoss(c.t, "pods")
	for _, between := range []string{"pods", "pods" + lab.OnOneNode} {
		sum := carried.Between(between)
		h.Equal(c.t, "the sizes of packets between "+between, []int{sum.Smallest, sum.Largest}, []int{smallest, largest})
	}
}

func (c *liveCluster) migrateLive(to int, flags ...string) {
	c.t.Helper()
	result := c.start(append([]string{"migrate", "mtu", "--yes", "--live", "--to", strconv.Itoa(to)}, flags...)...).WaitUpTo(3 * time.Minute)
	c.t.Log(result.Expect(0).Stderr)
}

func variable(pod *corev1.Pod, name string) *corev1.EnvVar {
	env := pod.Spec.Containers[0].Env
	if i := slices.IndexFunc(env, func(v corev1.EnvVar) bool { return v.Name == name }); i >= 0 {
		return &env[i]
	}
	return &corev1.EnvVar{}
}

// abortHalfway turns back in the first stage that has a sweep of some sort, which the last node is kept from making.
// The first node has by then come to halfway.
func (c *liveCluster) abortHalfway(what string, to int, isOfStage func(sweep *corev1.Pod) bool, halfway func(first *Node) bool) {
	first, last, heldStage := c.rack.Nodes[0], c.rack.Nodes[len(c.rack.Nodes)-1], ""
	c.setAdmission(func(pod *corev1.Pod) bool {
		stage := variable(pod, "STAGE").Value
		if heldStage == "" && isOfStage(pod) {
			heldStage = stage
		}
		return stage == "" || stage != heldStage || pod.Spec.NodeName != last.Name
	})
	defer c.setAdmission(nil)
	isHalfway := func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		return heldStage != "" && halfway(first)
	}
	carried := c.change(what, abortedFrom, func() {
		c.migrateLive(to, "--wait=false")
		// The change takes several times as long to get there as one wait allows.
		for deadline := time.Now().Add(2 * time.Minute); !h.Poll(isHalfway); {
			if time.Now().After(deadline) {
				c.t.Fatalf("the change never came halfway: %+v", c.Checkpoint())
			}
		}
		c.t.Log(c.start("abort", "--yes").WaitUpTo(3*time.Minute).Expect(0, "Aborted").Stderr)
	})
	c.expectNoLoss(carried, min(abortedFrom, to), abortedFrom)
}

// abortAmidLinks turns back when the links of all nodes but one have been changed.
func (c *liveCluster) abortAmidLinks(what string, to int) {
	setsLinks := func(sweep *corev1.Pod) bool { return variable(sweep, "LINK").Value == strconv.Itoa(to) }
	c.abortHalfway(what, to, setsLinks, func(first *Node) bool {
		sizes, err := first.Pod.ReadSizes(first.Gateway())
		return err == nil && sizes.Accepts == to
	})
}

// abortAmidRestarts turns back once the first node's plugin runs the migration.
func (c *liveCluster) abortAmidRestarts(what string, to int) {
	migrates := func(n *Node) bool { return n.Plugin.Sends != n.Plugin.Accepts }
	c.abortHalfway(what, to, func(*corev1.Pod) bool { return migrates(c.rack.Nodes[0]) }, migrates)
}

// Live takes the MTU of running pods down and up, without loss.
func (l Lab) Live(t *testing.T) {
	c := l.newLiveCluster(t, 1400)
	c.expectNoLoss(c.change("down", 1300, func() { c.migrateLive(1300) }), 1300, 1400)
	c.expectNoLoss(c.change("up", 1400, func() { c.migrateLive(1400) }), 1300, 1400)
}

// LiveAbort turns back from a fall and from a rise, without loss.
func (l Lab) LiveAbort(t *testing.T) {
	c := l.newLiveCluster(t, abortedFrom)
	c.abortAmidRestarts("a rise, aborted amid the first restarts", 1400)
	c.abortAmidLinks("a fall, aborted amid the links", 1300)
}

// LiveWithoutCaps is a control: the same change, in which the kubelets take the cap out of every sweep.
func (l Lab) LiveWithoutCaps(t *testing.T) {
	c := l.newLiveCluster(t, 1400)
	c.setAdmission(func(pod *corev1.Pod) bool {
		variable(pod, "CAP").Value = "0"
		return true
	})
	carried := c.change("control, down with no caps", 1300, func() { c.migrateLive(1300) })
	if carried.Between("pods").Lost == 0 || carried.Between("pods"+lab.OnOneNode).Lost == 0 {
		t.Errorf("%s; want loss within nodes and between them", carried)
	}
}
