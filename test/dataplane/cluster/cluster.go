//go:build linux

// Package cluster is the data plane lab: a sandbox whose two nodes really run the pods that an operator asks for.
package cluster

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"golang.org/x/sys/unix"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/test/dataplane/node"
	h "github.com/cnoctl/cnoctl/test/harness"
	"github.com/cnoctl/cnoctl/test/lab"
)

// The nodes.
const (
	Master = "master-0"
	Worker = "worker-0"
)

// Nodes lists the nodes.
var Nodes = []string{Master, Worker}

// NotRun has the workloads, by their label app, whose programs the lab lacks. Their pods are called ready and run nothing.
var NotRun = []string{"multus-additional-cni-plugins", "multus-admission-controller", "network-metrics-daemon", "iptables-alerter"}

// Options describe a lab. Only Programs is required.
type Options struct {
	// Programs is the folder of prebuilt programs, laid out as an image's root. Layers are more such, above it.
	Programs string
	Layers   []string
	// Datapath is the userspace one by default.
	Datapath node.Datapath
	// Slowness multiplies every timeout, and the periods of probes.
	Slowness int
	// Services are commands that each boot runs on the host, after Open vSwitch has started and before the kubelet does.
	Services [][]string
	// Spec is the operator config to install. Diagnostics are always off.
	Spec *operv1.NetworkSpec
	// Cnoctl is the program's path. By default it is built.
	Cnoctl string
	// Logs is the test's folder of artifacts by default.
	Logs string
	// Rack runs the nodes, by default in this process. It is called once the bridge and the API server are up.
	Rack func() (Rack, error)
}

// Rack runs nodes. A *node.Rack does, and explains the methods.
type Rack interface {
	PowerOn(node.Config) error
	PowerOff(name string) error
	Dial(name, address string) (net.Conn, error)
	Join(node.TrafficPod) error
	Leave(name string) error
}

// Lab is a running lab.
type Lab struct {
	*h.World
	Server *sandbox.Server
	// T is the test that a failure is charged to. A subtest sets it.
	T testing.TB

	options   Options
	owner     testing.TB
	rack      Rack
	authority *authority
	scratch   string
	// life ends before the nodes are powered off for good.
	life       context.Context
	background sync.WaitGroup

	// originalMTUs are on the nodes' disks. Only boots use them, one at a time.
	originalMTUs map[string]*int
	turns        turns
	bootFailed   atomic.Bool
}

var suite h.Suite

// Main is the body of TestMain. The tests run in process, mount and network namespaces of their own, and
// keep their scratch files in memory there, so nothing of the lab's but its logs outlasts them.
func Main(m *testing.M) {
	Isolate()
	suite.Main(m)
}

// Isolate is the first half of Main, for a program that runs only a node.Rack.
func Isolate() {
	lab.IsolateAsRoot()
	if err := unix.Mount("tmpfs", "/run", "tmpfs", 0, "mode=755"); err != nil {
		lab.CannotRun(err)
	}
	if err := os.Setenv("TMPDIR", "/run"); err != nil {
		lab.CannotRun(err)
	}
}

// New starts the control plane and boots the nodes, which then await a network operator. A program has one lab at a time.
func New(t testing.TB, opts Options) *Lab {
	t.Helper()
	h.Must(t, checkPrograms(opts.Programs))
	opts.Datapath, opts.Slowness = cmp.Or(opts.Datapath, node.Userspace), cmp.Or(opts.Slowness, 1)
	if opts.Logs == "" {
		opts.Logs = t.ArtifactDir()
	}
	if opts.Cnoctl == "" {
		opts.Cnoctl = suite.Program(t, "cnoctl")
	}
	l := &Lab{T: t, owner: t, options: opts, rack: node.NewRack(opts.Datapath, opts.Slowness), scratch: t.TempDir(), originalMTUs: map[string]*int{Master: new(0), Worker: new(0)}}
	h.Must(t, os.MkdirAll(opts.Logs, 0o755))
	l.buildFabric()
	l.startSandbox()
	var stop context.CancelFunc
	l.life, stop = context.WithCancel(context.Background())
	t.Cleanup(func() { stop(); l.dismantle() })
	if opts.Rack != nil {
		rack, err := opts.Rack()
		h.Must(t, err)
		l.rack = rack
	}
	l.startControllers()
	l.forwardWebhook()
	h.Must(t, l.Attach(t.Context(), hardware{l}))
	l.background.Go(l.keepHouse)
	return l
}

func checkPrograms(dir string) error {
	for _, path := range []string{
		"usr/bin/ovnkube", "usr/bin/ovnkube-identity", "usr/libexec/cni/ovn-k8s-cni-overlay", "usr/bin/ovn-controller", "usr/bin/ovn-northd",
		"usr/share/ovn/scripts/ovn-ctl", "usr/sbin/ovs-vswitchd", "usr/src/multus-cni/bin/multus-daemon", "usr/src/multus-cni/bin/multus-shim",
	} {
		if _, err := os.Stat(filepath.Join(dir, path)); err != nil {
			return fmt.Errorf("%q is not the folder of programs that docs/development/dataplane.md describes: %w", dir, err)
		}
	}
	return nil
}

func (l *Lab) startSandbox() {
	t := l.owner
	suite.ServerAddress = netip.AddrPortFrom(Gateway, 6443)
	suite.ServerFlags = map[string]string{
		"authorization-mode": "Node,RBAC", "enable-admission-plugins": "NodeRestriction", "disable-admission-plugins": "TaintNodesByCondition",
		"advertise-address": Gateway.String(), "endpoint-reconciler-type": "lease",
		// A real API server is restarted with the second range during a conversion to dual stack.
		"service-cluster-ip-range": "172.30.0.0/16,fd02::/112",
	}
	spec := cmp.Or(l.options.Spec.DeepCopy(), &operv1.NetworkSpec{})
	spec.DisableNetworkDiagnostics = true
	const never = 24 * time.Hour
	l.World = suite.NewAlone(t, h.Options{Uninstalled: true, Cluster: sandbox.Options{
		Masters: 1, Workers: 1, OperatorConfig: spec, Hosts: sandbox.EveryHost(sandbox.Host{Uplink: lab.Uplink}), Kubelets: hardware{l},
		RebootTime: time.Second, Delays: sandbox.Delays{DrainTimeout: never, OperatorStall: never},
	}})
	l.Server = suite.Server(t)
	infrastructure := h.Get[configv1.Infrastructure](l.World, "", "cluster")
	infrastructure.Status.APIServerInternalURL = "https://" + suite.ServerAddress.String()
	h.Must(t, l.Client.Status().Update(t.Context(), infrastructure))
	var err error
	l.authority, err = newAuthority()
	h.Must(t, err)
	h.Must(t, l.Server.TrustClients(l.authority.certificatePEM))
}

func (l *Lab) dismantle() {
	l.StopOperator()
	l.Hold(sandbox.HopDrain)
	l.Hold(sandbox.HopDaemon)
	for _, name := range slices.Backward(Nodes) {
		// The kubelet's farewell may find no webhook, and nobody is left to hear it.
		_ = l.rack.PowerOff(name)
	}
	l.background.Wait()
}

func (l *Lab) createLog(name string) *os.File {
	file, err := os.OpenFile(filepath.Join(l.options.Logs, name+".log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	h.Must(l.T, err)
	return file
}

// Local returns the rack, if the nodes run in this process.
func (l *Lab) Local() *node.Rack { return l.rack.(*node.Rack) }

// OnHost runs a command on a node's host, and returns its output.
func (l *Lab) OnHost(name string, command ...string) string {
	l.T.Helper()
	n, err := l.Local().Node(name)
	h.Must(l.T, err)
	output, err := n.Host.Run(command...)
	h.Must(l.T, err)
	return output
}
