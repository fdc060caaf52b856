// Package cluster is how the operator and the CLI read a cluster, and write to the two Network objects.
package cluster

import (
	"context"
	"errors"
	"net"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
)

// Cluster is a connection to one cluster.
type Cluster struct {
	// Live reads from the API server, and writes.
	Live client.Client
	// Cached may lag. It is Live until Watch is called.
	Cached client.Reader
	Store  *store.Store
	Now    func() time.Time

	observer *mco.Observer
	skew     *skew
}

// Scheme has every typed object that the programs use.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, configv1.Install, operv1.Install, mcfgv1.Install)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}

// New returns a Cluster over a client that does not cache.
func New(live client.Client, now func() time.Time) *Cluster {
	return &Cluster{Live: live, Cached: live, Store: store.NewStore(live), Now: now, observer: mco.NewObserver(live), skew: &skew{}}
}

// Machines reads the machines' state from the cache.
func (c *Cluster) Machines(ctx context.Context) (*mco.Snapshot, error) {
	return c.observer.Observe(ctx, c.Cached)
}

// FreshMachines reads the machines' state from the API server.
func (c *Cluster) FreshMachines(ctx context.Context) (*mco.Snapshot, error) {
	return c.observer.Observe(ctx, c.Live)
}

// UserIPsec reports whether the user's own MachineConfigs supply IPsec host support.
func (c *Cluster) UserIPsec(ctx context.Context) (bool, error) {
	return c.observer.UserIPsec(ctx, c.Cached)
}

// RebootExemption reports a node disruption policy under which a migration would reboot nothing.
func (c *Cluster) RebootExemption(ctx context.Context) (*mco.Block, error) {
	return c.observer.RebootExemption(ctx)
}

// Find reads one object. It returns nil if the object, or its whole kind, does not exist.
func Find[T any, P interface {
	*T
	client.Object
}](ctx context.Context, from client.Reader, namespace, name string) (P, error) {
	obj := P(new(T))
	err := from.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, obj)
	if Absent(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return obj, nil
}

// Absent reports whether an error says that an object, or its whole kind, does not exist.
func Absent(err error) bool { return apierrors.IsNotFound(err) || meta.IsNoMatchError(err) }

// Unreachable reports whether an error says that the API server is away, rather than that it refuses.
func Unreachable(err error) bool {
	if err == nil {
		return false
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, context.Canceled) || utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err) ||
		apierrors.IsServiceUnavailable(err) || apierrors.IsServerTimeout(err) || apierrors.IsTimeout(err) || apierrors.IsTooManyRequests(err)
}
