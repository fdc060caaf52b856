//go:build linux

package scenario

import (
	"context"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
	"github.com/cnoctl/cnoctl/test/lab"
)

// cluster is a simulated cluster whose nodes have real networks.
type cluster struct {
	*h.World
	t      *testing.T
	cnoctl string
	// scratch holds the pods' termination messages.
	scratch  string
	hostRoot string

	// mu guards the rack and its nodes.
	mu        sync.Mutex
	rack      *Rack
	nodes     map[string]*Node
	admission func(*corev1.Pod) bool
	// probes are the pods of cnoctl's that are being run.
	probes sync.WaitGroup
}

func (l Lab) newCluster(t *testing.T, opts h.Options) *cluster {
	opts.Cluster.Masters, opts.Cluster.Workers, opts.Cluster.RebootTime = 1, l.Workers, 100*time.Millisecond
	// The lab runs the pods itself.
	opts.Cluster.PodsNeverStart, opts.Cluster.Hosts = true, sandbox.EveryHost(sandbox.Host{Uplink: lab.Uplink})
	opts.Uninstalled = opts.Cluster.StockModel
	if l.Family == IPv6 {
		opts.Cluster.ClusterConfig = &configv1.NetworkSpec{
			NetworkType:    "OVNKubernetes",
			ClusterNetwork: []configv1.ClusterNetworkEntry{{CIDR: "fd01::/48", HostPrefix: 64}},
			ServiceNetwork: []string{"fd02::/112"},
		}
	}
	cnoctl := suite.Program(t, "cnoctl")
	c := &cluster{World: suite.New(t, opts), t: t, cnoctl: cnoctl, nodes: map[string]*Node{}}
	c.scratch, c.hostRoot = t.TempDir(), t.TempDir()
	c.Eventually("the network is installed", func() bool {
		return c.ClusterConfig().Status.ClusterNetworkMTU != 0 && c.Condition("Progressing").Status == "False"
	})
	c.rack = l.NewRack(t, slices.Sorted(maps.Keys(c.Machines()))...)
	for _, n := range c.rack.Nodes {
		c.nodes[n.Name] = n
		c.publishAddress(n)
	}
	t.Cleanup(c.dismantle)
	h.Must(t, c.Attach(t.Context(), c))
	if t.Failed() {
		t.FailNow()
	}
	c.probes.Go(func() { c.runKubelets(t.Context()) })
	return c
}

func (c *cluster) publishAddress(n *Node) {
	node := h.Get[corev1.Node](c.World, "", n.Name)
	patch := client.MergeFrom(node.DeepCopy())
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: n.Address().String()}}
	h.Must(c.t, c.Client.Status().Patch(c.t.Context(), node, patch))
}

func (c *cluster) dismantle() {
	c.Hold(sandbox.HopDaemon)
	c.probes.Wait()
	for name := range c.nodes {
		c.PowerOff(name)
	}
}

// PowerOn builds a node's network afresh, from what it reads now.
func (c *cluster) PowerOn(ctx context.Context, name, config string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.boot(ctx, c.nodes[name], config); err != nil {
		// The simulator would only try again.
		c.t.Errorf("booting %s from %s: %v", name, config, err)
	}
	return nil
}

func (c *cluster) boot(ctx context.Context, n *Node, config string) error {
	host, err := lab.BootHost(ctx, c.Client, config, &n.originalMTU)
	if err != nil {
		return err
	}
	pod, err := lab.StartPlugin(ctx, c.Client, &lab.Endpoint{Address: n.Address(), Sizes: host})
	if err != nil {
		return err
	}
	return c.rack.Start(n, host, pod)
}

// PowerOff destroys a node's network.
func (c *cluster) PowerOff(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.rack.Stop(c.nodes[name])
}

func (c *cluster) narrowPort(name string, mtu int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	h.Must(c.t, c.rack.narrowPort(c.nodes[name], mtu))
}

// expectSizes checks what every node last booted with.
func (c *cluster) expectSizes(pod, host int) {
	c.t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	for name, n := range c.nodes {
		if n.Pod == nil {
			c.t.Errorf("%s is down", name)
		} else if n.Pod.Sizes != lab.Steady(pod) || n.Host.Sizes != lab.Steady(host) {
			c.t.Errorf("%s has pods of %+v on a host of %+v, want %d on %d", name, n.Pod.Sizes, n.Host.Sizes, pod, host)
		}
	}
}

func (c *cluster) underTraffic(what string, during func()) lab.Tally {
	c.t.Helper()
	return c.rack.Traffic.During(c.t, what, during)
}

// start runs the real cnoctl.
func (c *cluster) start(args ...string) *h.Running {
	return h.Launch(c.t, nil, c.cnoctl, append(args, "--kubeconfig", c.CLIProxy.Kubeconfig)...)
}

func (c *cluster) run(args ...string) h.Result {
	c.t.Helper()
	return c.start(args...).WaitUpTo(time.Minute)
}
