// Package mco decides whether the machines really run a change.
//
// A pool that says Updated proves nothing: it describes the old config until the
// Machine Config Operator (MCO) has noticed the change, which can take half an
// hour. So the package follows the change itself, from the network status through
// the ControllerConfig and each pool's rendered config to what each node booted.
//
// An Observer gathers a Snapshot. Every method of a Snapshot is pure, depends on
// present state only and is linear in the number of nodes.
package mco

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
)

const (
	controllerConfigName = "machine-config-controller"
	nodesPerPage         = 500
)

// Observer gathers Snapshots. It is safe for concurrent use.
type Observer struct {
	live     client.Reader
	drains   *drainInspector
	restarts *restartInspector
	// memo holds the digests of the last Snapshot. A stored map is never changed.
	memo  atomic.Pointer[map[string]*config]
	nodes atomic.Int64
}

// NewObserver returns an Observer that reads MachineConfig bodies and pods from live,
// which must not be a cache: they are too large to keep.
func NewObserver(live client.Reader) *Observer {
	o := &Observer{live: live, drains: &drainInspector{live: live, now: time.Now, recent: map[string]drainLookup{}}}
	o.restarts = &restartInspector{live: live}
	o.memo.Store(&map[string]*config{})
	return o
}

// Observe reads the cluster through from, an informer cache or the live client.
// It reads in the order a change travels, so that a later hop is never older than
// the one before it. A cluster without an MCO gives a Snapshot without pools.
func (o *Observer) Observe(ctx context.Context, from client.Reader) (*Snapshot, error) {
	network, err := kube.Find[configv1.Network](ctx, from, "", names.Singleton)
	if err != nil {
		return nil, fmt.Errorf("reading the cluster network config: %w", err)
	}
	controller, err := kube.Find[mcfgv1.ControllerConfig](ctx, from, "", controllerConfigName)
	if err != nil {
		return nil, fmt.Errorf("reading the ControllerConfig: %w", err)
	}
	listed, err := listConfigs(ctx, from)
	if err != nil {
		return nil, err
	}
	var pools mcfgv1.MachineConfigPoolList
	if err := from.List(ctx, &pools); err != nil && !kube.Absent(err) {
		return nil, fmt.Errorf("listing MachineConfigPools: %w", err)
	}
	nodes, err := listNodes(ctx, from)
	if err != nil {
		return nil, fmt.Errorf("listing nodes: %w", err)
	}
	o.nodes.Store(int64(len(nodes)))

	s := newSnapshot(network, controller, pools.Items, nodes)
	configs, err := o.digests(ctx, listed, s.configsInUse())
	if err != nil {
		return nil, err
	}
	s.setConfigs(configs)
	o.drains.inspect(ctx, s.pools)
	return s, nil
}

// UserIPsec answers as a Snapshot would, without reading the nodes: every rendering asks it.
func (o *Observer) UserIPsec(ctx context.Context, from client.Reader) (bool, error) {
	listed, err := listConfigs(ctx, from)
	if err != nil {
		return false, err
	}
	// Left out, the rendered configs would be forgotten, and fetched again by the next Observe.
	inUse := map[string]bool{}
	for name, known := range *o.memo.Load() {
		if known.rendered {
			inUse[name] = true
		}
	}
	configs, err := o.digests(ctx, listed, inUse)
	if err != nil {
		return false, err
	}
	var s Snapshot
	s.setConfigs(configs)
	return s.UserIPsec(), nil
}

func listConfigs(ctx context.Context, from client.Reader) ([]metav1.PartialObjectMetadata, error) {
	var listed metav1.PartialObjectMetadataList
	listed.SetGroupVersionKind(mcfgv1.GroupVersion.WithKind("MachineConfigList"))
	if err := from.List(ctx, &listed); err != nil && !kube.Absent(err) {
		return nil, fmt.Errorf("listing MachineConfigs: %w", err)
	}
	return listed.Items, nil
}

// Nodes is how many nodes the last Snapshot had.
func (o *Observer) Nodes() int { return int(o.nodes.Load()) }

// listNodes reads the API server in pages and trims each, so that whole Nodes never pile up.
func listNodes(ctx context.Context, from client.Reader) (nodes []*corev1.Node, err error) {
	var page corev1.NodeList
	if _, cached := from.(cache.Informers); cached {
		err := from.List(ctx, &page, client.UnsafeDisableDeepCopy)
		nodes = make([]*corev1.Node, len(page.Items))
		for i := range page.Items {
			nodes[i] = &page.Items[i]
		}
		return nodes, err
	}
	for next := ""; ; page = (corev1.NodeList{}) {
		if err := from.List(ctx, &page, client.Limit(nodesPerPage), client.Continue(next)); err != nil {
			return nil, err
		}
		for i := range page.Items {
			nodes = append(nodes, trimmed(&page.Items[i]))
		}
		if next = page.Continue; next == "" {
			return nodes, nil
		}
	}
}

// digests returns a digest of every source config and of the rendered configs in
// use, leaving out those that do not exist.
func (o *Observer) digests(ctx context.Context, listed []metav1.PartialObjectMetadata, inUse map[string]bool) (map[string]*config, error) {
	// A config in use is fetched even if unlisted: it may be newer than the list.
	wanted := make(map[string]revision, len(inUse))
	for name := range inUse {
		wanted[name] = revision{}
	}
	for i := range listed {
		if m := &listed[i]; inUse[m.Name] || !isRendered(m) {
			wanted[m.Name] = revisionOf(m)
		}
	}

	memo := *o.memo.Load()
	configs := make(map[string]*config, len(wanted))
	for name, rev := range wanted {
		if known := memo[name]; known != nil && known.revision == rev {
			configs[name] = known
			continue
		}
		mc, err := kube.Find[mcfgv1.MachineConfig](ctx, o.live, "", name)
		if err != nil {
			return nil, fmt.Errorf("reading MachineConfig %s: %w", name, err)
		}
		if mc != nil {
			configs[name] = digest(mc)
		}
	}
	o.memo.Store(&configs)
	return configs, nil
}
