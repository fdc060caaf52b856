// Package rehearsal runs a sandbox with a network operator in it, for people to try cnoctl on.
package rehearsal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-logr/logr"
	operv1 "github.com/openshift/api/operator/v1"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/cnoctl/cnoctl/internal/access"
	"github.com/cnoctl/cnoctl/internal/addons"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config/networkchange"
	"github.com/cnoctl/cnoctl/internal/operator"
	"github.com/cnoctl/cnoctl/internal/release"
	"github.com/cnoctl/cnoctl/internal/sandbox"
)

// The operators that a rehearsal can run.
const (
	Native     = "native"
	StockModel = "stock-model"
	None       = "none"
)

// Options describe a rehearsal.
type Options struct {
	Server   sandbox.ServerOptions
	Cluster  sandbox.Options
	Operator string
	Release  release.Release
	Addons   addons.Release
	// Copy is set if Cluster imitates another cluster.
	Copy *Copy
}

// DefaultOperator is ours wherever it can run on a cluster, and otherwise the model of stock.
func DefaultOperator(cluster sandbox.Options) string {
	if (Options{Cluster: cluster, Operator: Native}).checkOperator() != nil {
		return StockModel
	}
	return Native
}

// Validate reports options that describe no rehearsal, before any server starts.
func (o Options) Validate() error {
	if err := o.Cluster.Validate(); err != nil {
		return err
	}
	for _, where := range slices.Sorted(maps.Keys(o.Cluster.Hosts)) {
		if where != "" && !o.Cluster.Names(where) {
			return fmt.Errorf("the sandbox has no pool or node named %q", where)
		}
	}
	return o.checkOperator()
}

func (o Options) checkOperator() error {
	r, err := o.Cluster.Release()
	if err != nil {
		return err
	}
	if o.Operator == Native && !r.HasIPsecModes() {
		return fmt.Errorf("our operator needs the API of OpenShift 4.15 or later; on %s use --operator %s", r, StockModel)
	}
	onSDN := o.Cluster.ClusterConfig != nil && o.Cluster.ClusterConfig.NetworkType == string(operv1.NetworkTypeOpenShiftSDN)
	if o.Operator == StockModel && onSDN && r.RefusesSDN() {
		return fmt.Errorf("the stock operator of OpenShift %s has no OpenShiftSDN; use --release 4.16 or earlier", r)
	}
	return nil
}

// Rehearsal is a running sandbox.
type Rehearsal struct {
	Server  *sandbox.Server
	Cluster *sandbox.Cluster

	options Options
	// installReboots are those that a copy took before it was ready.
	installReboots map[string]int
	// operatorLeft is closed once the operator has stopped, with operatorErr.
	operatorLeft chan struct{}
	operatorErr  error
	stopOperator context.CancelFunc
}

// Start starts a cluster that awaits its network operator.
func Start(ctx context.Context, opts Options) (*Rehearsal, error) {
	opts.Cluster.StockModel = opts.Operator == StockModel
	if opts.Cluster.Version != "" || opts.Release.Version == release.Snapshot {
		r, err := opts.Cluster.Release()
		if err != nil {
			return nil, err
		}
		opts.Release.Version = r.String()
	}
	if opts.Copy != nil {
		opts.Release.Version = cmp.Or(opts.Copy.ownVersion, opts.Release.Version)
	}
	server, err := sandbox.StartServer(ctx, opts.Server)
	if err != nil {
		return nil, err
	}
	simulated, err := server.StartCluster(ctx, opts.Cluster)
	if err != nil {
		return nil, errors.Join(err, server.Stop())
	}
	return &Rehearsal{Server: server, Cluster: simulated, options: opts}, nil
}

// StartOperator runs our operator, if that is the one asked for, in this process.
// It has the CRD and the permissions that the manifests give it, and logs beside the kubeconfig.
func (r *Rehearsal) StartOperator(ctx context.Context) error {
	if r.options.Operator != Native {
		return nil
	}
	if err := access.GrantOperator(ctx, r.Cluster.Client); err != nil {
		return err
	}
	if err := r.Cluster.Client.Create(ctx, networkchange.CRD()); err != nil {
		return fmt.Errorf("defining %s: %w", networkchange.Kind, err)
	}
	config, err := r.Server.ConfigFor(access.OperatorUser, access.OperatorGroups()...)
	if err != nil {
		return err
	}
	logFile, err := os.Create(filepath.Join(filepath.Dir(r.Server.Kubeconfig), "operator.log"))
	if err != nil {
		return err
	}
	ctx, r.stopOperator = context.WithCancel(ctx)
	r.operatorLeft = make(chan struct{})
	go func() {
		defer close(r.operatorLeft)
		err := operator.Run(ctx, config, operator.Options{
			Identity: "sandbox", Release: r.options.Release, Addons: r.options.Addons, MetricsAddress: "0", ProbeAddress: "0",
			Registry: prometheus.NewRegistry(), Log: logr.FromSlogHandler(slog.NewTextHandler(logFile, nil)),
		})
		r.operatorErr = errors.Join(err, logFile.Close())
	}()
	return nil
}

// Await polls the cluster until a test passes. It gives up if the operator stops or degrades.
func (r *Rehearsal) Await(ctx context.Context, test func(*cluster.View) bool) error {
	c, err := cluster.Connect(r.Server.Config)
	if err != nil {
		return err
	}
	return wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		select {
		case <-r.operatorLeft:
			return false, fmt.Errorf("the operator stopped: %w", errors.Join(r.operatorErr, ctx.Err()))
		default:
		}
		view, err := c.Read(ctx)
		if err != nil {
			return true, err
		}
		if test(view) {
			return true, nil
		}
		degraded := view.Condition(operv1.OperatorStatusTypeDegraded)
		if degraded.Status == operv1.ConditionTrue && degraded.Reason != "NoOperatorConfig" {
			return false, fmt.Errorf("the operator is degraded: %s", degraded.Message)
		}
		return false, nil
	})
}

// Installed is the test for a network that is up, with no workflow running.
func Installed(view *cluster.View) bool {
	// Stock says Available before it has published anything.
	return view.Records.Running() == nil && view.Config != nil && view.Config.Status.NetworkType != "" &&
		view.Condition(operv1.OperatorStatusTypeAvailable).Status == operv1.ConditionTrue &&
		view.Condition(operv1.OperatorStatusTypeProgressing).Status == operv1.ConditionFalse
}

// Stop ends the operator, the simulators and the servers.
func (r *Rehearsal) Stop() error {
	if r.stopOperator != nil {
		r.stopOperator()
		<-r.operatorLeft
	}
	return r.Server.Stop()
}
