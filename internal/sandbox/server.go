// Package sandbox runs a real Kubernetes API server with OpenShift's CRDs, and
// on it a simulated cluster: nodes, workloads and the Machine Config Operator.
//
// It imports nothing else from this module and meets the product only through
// the API server, so that it can prove the product wrong.
//
// docs/development/simulator.md says what is simulated. A test uses it like this:
//
//	server, err := sandbox.StartServer(ctx, sandbox.ServerOptions{Assets: assets})
//	cluster, err := server.StartCluster(ctx, sandbox.Options{RebootTime: 50 * time.Millisecond})
//	// Run the product against server.Kubeconfig, then:
//	cluster.Reboots()    // node -> count
//	cluster.Violations() // empty if no packet would have been lost
//	server.Reset(ctx)    // ready for the next test
//
// [Options] chooses the nodes, hosts, release and delays. For Kubernetes without OpenShift, set ServerOptions.Plain
// and call [Server.StartPlainCluster]. [NewCluster] seeds the same cluster through any client and clock, such as
// those of package memory, and [Cluster.Step] moves it.
//
// # Staging trouble
//
//   - A slow MCO, or a node stuck at a stage: Hold, HoldRender, HoldNode.
//   - Nodes that come, go or stop: AddNode, DeleteNode, Cordon, SetNotReady, KeepDown, Reboot, AddMachineConfig.
//   - Drains and degraded conditions: BlockDrain, GuardNode, DegradeNode, DegradeRender, FailTemplates.
//   - Hosts: SetLinkMTU, SetSwitchMTU, SetDHCPMTU, ChangeHost, SetIPsecFault. Truths shows all that is hidden.
//   - Pods: StickPods, CrashLoop, RestartOVNKube, StartPod, StopPod, KillAgents.
//   - The model of stock: KillStock, ExpireStockLease, ReviveStock, HoldStock.
//   - Outages, broken watches, failed writes and lost answers: [Server.Proxy].
//
// Any PodDisruptionBudget holds a drain if it selects a Running pod on the node and the API server refuses a dry run
// of the eviction. No controller counts a budget's pods, so a test writes the status of both itself.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/cnoctl/cnoctl/internal/sandbox/tether"
)

const (
	startTimeout = time.Minute
	stopTimeout  = 3 * time.Second
)

// ServerOptions says where a server keeps and finds things. All are optional.
type ServerOptions struct {
	// Dir receives the file kubeconfig once the server is ready. By default it is temporary.
	Dir string
	// Assets is a folder with kube-apiserver and etcd, as in KUBEBUILDER_ASSETS.
	Assets string
	// Log receives notices of downloads, and errors that the simulators keep meeting.
	Log io.Writer
	// Plain leaves out OpenShift's CRDs. Such a server takes only StartPlainCluster.
	Plain bool
	// Flags are further flags of kube-apiserver, by name.
	Flags map[string]string
	// Address is where kube-apiserver listens. By default that is a free port on loopback.
	Address netip.AddrPort
}

// Server is a kube-apiserver and its etcd, on loopback, with RBAC.
type Server struct {
	// Config is an administrator's, with no client-side rate limit.
	Config *rest.Config
	// Kubeconfig is the path of a file with the same credentials.
	Kubeconfig string
	// Client is an administrator's, with no cache.
	Client client.WithWatch

	plane   envtest.ControlPlane
	log     io.Writer
	scratch string
	crdDir  string
	own     inventory
	// These are the operator config's CRD, in the pinned module and in the release last started.
	newestCRD, servedCRD *apiextensionsv1.CustomResourceDefinition

	mu      sync.Mutex
	cluster *Cluster
	// cleanups are run by Stop, last first.
	cleanups []func() error
}

// StartServer starts a server of its own; it never reads a kubeconfig. If it
// fails, or ctx ends first, nothing is left behind.
func StartServer(ctx context.Context, opts ServerOptions) (*Server, error) {
	s := &Server{log: io.Discard}
	if opts.Log != nil {
		s.log = opts.Log
	}
	if err := s.start(ctx, opts); err != nil {
		return nil, errors.Join(fmt.Errorf("start the sandbox: %w", err), s.Stop())
	}
	return s, nil
}

func (s *Server) start(ctx context.Context, opts ServerOptions) error {
	kubeconfig, err := s.prepareFiles(opts.Dir)
	if err != nil {
		return err
	}
	binaries, err := EnsureBinaries(ctx, opts.Assets, s.log)
	if err != nil {
		return err
	}
	if binaries, err = s.tie(binaries); err != nil {
		return err
	}
	var crds []*apiextensionsv1.CustomResourceDefinition
	var group errgroup.Group
	group.Go(func() error { return s.startPlane(binaries, opts) })
	group.Go(func() (err error) {
		if opts.Plain {
			return nil
		}
		if s.crdDir, err = FindCRDs(ctx); err == nil {
			crds, err = readCRDs(s.crdDir, serverCRDs())
		}
		return err
	})
	if err := errors.Join(group.Wait(), ctx.Err()); err != nil {
		return err
	}
	if err := s.connect(); err != nil {
		return err
	}
	if !opts.Plain {
		s.newestCRD = crds[slices.Index(serverCRDs(), operatorCRDName)].DeepCopy()
		s.servedCRD = s.newestCRD
	}
	if err := s.installCRDs(ctx, crds); err != nil {
		return err
	}
	if err := s.takeInventory(ctx); err != nil {
		return err
	}
	s.Kubeconfig = kubeconfig
	s.onStop(func() error { return os.RemoveAll(kubeconfig) })
	return writeKubeconfig(kubeconfig, s.Config)
}

// prepareFiles makes the scratch folder, and returns a free path for the kubeconfig.
func (s *Server) prepareFiles(dir string) (path string, err error) {
	if s.scratch, err = os.MkdirTemp("", "cnoctl-sandbox-"); err != nil {
		return "", err
	}
	s.onStop(func() error { return os.RemoveAll(s.scratch) })
	if dir == "" {
		dir = s.scratch
	}
	if path, err = filepath.Abs(filepath.Join(dir, "kubeconfig")); err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return path, removeOldKubeconfig(path)
}

// tie makes both servers end with this process even if Stop is never called. envtest
// starts each in a process group of its own, where not even a terminal's signals reach it.
func (s *Server) tie(binaries Binaries) (Binaries, error) {
	tied, err := tether.Tie(s.scratch, binaries.APIServer, binaries.Etcd)
	if err != nil {
		return Binaries{}, err
	}
	s.onStop(tied.Close)
	return Binaries{APIServer: tied.Programs[0], Etcd: tied.Programs[1]}, nil
}

// startPlane uses envtest's ControlPlane and not its Environment, which
// USE_EXISTING_CLUSTER would point at the user's cluster.
func (s *Server) startPlane(binaries Binaries, opts ServerOptions) error {
	s.plane.Etcd = &envtest.Etcd{
		Path: binaries.Etcd, DataDir: filepath.Join(s.scratch, "etcd"), StartTimeout: startTimeout, StopTimeout: stopTimeout,
	}
	s.plane.APIServer = &envtest.APIServer{
		Path: binaries.APIServer, CertDir: s.scratch, StartTimeout: startTimeout, StopTimeout: stopTimeout,
	}
	s.plane.APIServer.Configure().
		Set("authorization-mode", "RBAC").
		// No controller is here to make service accounts or to lift a new node's taint.
		// No pod serves a webhook, so the server must not call the addresses they name.
		Set("disable-admission-plugins", "ServiceAccount,TaintNodesByCondition,MutatingAdmissionWebhook,ValidatingAdmissionWebhook").
		Set("service-cluster-ip-range", "172.30.0.0/16").
		// These two let it start on a machine with no default route.
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		Set("enable-priority-and-fairness", "false").
		// Without this, an open watch holds up shutdown for a minute.
		Set("shutdown-watch-termination-grace-period", "1s")
	if address := opts.Address; address.IsValid() {
		s.plane.APIServer.ListenAddr = envtest.ListenAddr{Address: address.Addr().String(), Port: strconv.Itoa(int(address.Port()))}
	}
	for name, value := range opts.Flags {
		s.plane.APIServer.Configure().Set(name, value)
	}
	s.onStop(s.stopPlane)
	return s.plane.Start()
}

// stopPlane counts a server that had to be killed as stopped: its data is thrown
// away. envtest reports the kill in an error that has no type.
func (s *Server) stopPlane() error {
	return utilerrors.FilterOut(s.plane.Stop(), func(err error) bool {
		return strings.HasPrefix(err.Error(), "timeout waiting for process") && !strings.Contains(err.Error(), "unable to kill")
	})
}

func (s *Server) connect() (err error) {
	if s.Config, err = s.ConfigFor("admin", "system:masters"); err != nil {
		return err
	}
	scheme, err := NewScheme()
	if err != nil {
		return err
	}
	s.Client, err = client.NewWithWatch(s.Config, client.Options{Scheme: scheme})
	return err
}

func (s *Server) onStop(cleanup func() error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, cleanup)
}

// Stop ends the cluster, the proxies and both processes, and removes the files
// the server made. It may be called again.
func (s *Server) Stop() error {
	s.stopCluster()
	s.mu.Lock()
	defer s.mu.Unlock()
	var errs []error
	for _, cleanup := range slices.Backward(s.cleanups) {
		errs = append(errs, cleanup())
	}
	s.cleanups = nil
	return errors.Join(errs...)
}

func (s *Server) stopCluster() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cluster != nil {
		s.cluster.Stop()
		s.cluster = nil
	}
}
