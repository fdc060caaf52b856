package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cnoctl/cnoctl/internal/sandbox/mco"
	"github.com/cnoctl/cnoctl/internal/sandbox/release"
	"github.com/cnoctl/cnoctl/internal/sandbox/seed"
)

// Options describes a cluster. The zero value is three masters and three
// workers on 1500-byte links, set up for OVN-Kubernetes.
type Options struct {
	// Masters and Workers count the nodes master-0.. and worker-0... They are
	// defaulted only if both are zero; masters with no workers are a compact cluster.
	Masters, Workers int
	// Pools counts the nodes <pool>-0.. of each custom pool; zero is an empty pool.
	Pools map[string]int
	// Layout, if set, gives the nodes and pools. Masters and Workers then only decide the topology.
	Layout *Layout
	// RebootTime is one second by default. Every other delay scales from it.
	RebootTime time.Duration
	// Delays overrides single delays.
	Delays Delays
	// HostMTU is 1500 by default.
	HostMTU int
	// Hosts describes the hosts, by the name of a node or a pool, or "" for all. What is set
	// for a node outranks its pool's, and that outranks what is set for all.
	Hosts map[string]Host
	// Platform is None by default.
	Platform configv1.PlatformType
	// Version is the release of OpenShift, such as 4.16 or 4.16.3; 4.22.0 by default.
	// It chooses the operator config's CRD, and how the simulators behave.
	Version string
	// Hosted is a cluster with an external control plane and no MCO.
	Hosted bool
	// Arbiter adds the node arbiter-0, whose built-in pool takes no other role's MachineConfigs.
	Arbiter bool
	// NoMachineControllers leaves out hops 2 to 4, so that the real controllers can attach.
	NoMachineControllers bool
	// StockModel runs a model of the stock Cluster Network Operator of this Version.
	StockModel bool
	// PodsNeverStart leaves the pods that measure nodes Pending, until HopPods is released.
	// Otherwise they are answered from the hidden truth.
	PodsNeverStart bool
	// Kubelets, if set, run real pods. Nothing then simulates a workload, a pod or a node's return to Ready.
	Kubelets Kubelets
	// ClusterConfig replaces the spec of Network.config.openshift.io/cluster.
	ClusterConfig *configv1.NetworkSpec
	// OperatorConfig, if given, becomes Network.operator.openshift.io/cluster.
	OperatorConfig *operv1.NetworkSpec
}

// Validate reports options that describe no cluster, so that a caller can find
// out before it starts a server.
func (o Options) Validate() error {
	switch {
	case o.Masters < 0 || o.Workers < 0:
		return errors.New("the numbers of masters and workers cannot be negative")
	case o.Masters == 0 && o.Workers > 0 && !o.Hosted:
		return errors.New("a cluster needs at least one master")
	case o.RebootTime < 0:
		return errors.New("the reboot time cannot be negative")
	case o.HostMTU < 0:
		return errors.New("the host MTU cannot be negative")
	case o.Arbiter && o.Hosted:
		return errors.New("a hosted cluster has no arbiter")
	}
	for pool, nodes := range o.Pools {
		if problems := validation.IsDNS1123Label(pool); len(problems) > 0 {
			return fmt.Errorf("pool %q: %s", pool, strings.Join(problems, "; "))
		}
		if slices.Contains([]string{"master", "control-plane", "worker", "arbiter"}, pool) || nodes < 0 {
			return fmt.Errorf("pool %q must be a custom pool with zero or more nodes", pool)
		}
	}
	for _, where := range slices.Sorted(maps.Keys(o.Hosts)) {
		if err := o.Hosts[where].Validate(); err != nil {
			return err
		}
	}
	r, err := o.Release()
	if err != nil {
		return err
	}
	if o.Arbiter && r.Before(19) {
		return fmt.Errorf("OpenShift %s has no arbiter nodes", r)
	}
	if o.OperatorConfig != nil {
		return r.Check(o.OperatorConfig)
	}
	return nil
}

// Names reports whether the cluster starts with a pool or a node of this name.
func (o Options) Names(name string) bool {
	if o.Layout != nil {
		return o.Layout.Names(name)
	}
	masters, workers := o.counts()
	sizes := map[string]int{"master": masters, "worker": workers}
	maps.Copy(sizes, o.Pools)
	if o.Arbiter {
		sizes["arbiter"] = 1
	}
	for pool, size := range sizes {
		if name == pool {
			return true
		}
		for i := range size {
			if name == fmt.Sprintf("%s-%d", pool, i) {
				return true
			}
		}
	}
	return false
}

// Release reads Version.
func (o Options) Release() (release.Release, error) {
	return release.Parse(cmp.Or(o.Version, fmt.Sprintf("4.%d", release.Newest)))
}

// DefaultClusterConfig is the installer's default network.
func DefaultClusterConfig() *configv1.NetworkSpec {
	return &configv1.NetworkSpec{
		NetworkType:    "OVNKubernetes",
		ClusterNetwork: []configv1.ClusterNetworkEntry{{CIDR: "10.128.0.0/14", HostPrefix: 23}},
		ServiceNetwork: []string{"172.30.0.0/16"},
	}
}

func (o Options) counts() (masters, workers int) {
	switch {
	case o.Masters != 0 || o.Workers != 0:
		return o.Masters, o.Workers
	case o.Hosted:
		return 0, 3
	}
	return 3, 3
}

func (o Options) spec(r release.Release) seed.Spec {
	spec := seed.Spec{
		Pools: o.Pools, Layout: o.Layout, Hosted: o.Hosted, OperatorConfig: o.OperatorConfig,
		HostMTU: cmp.Or(o.HostMTU, 1500), Platform: cmp.Or(o.Platform, configv1.NonePlatformType), Version: r.String(),
		ClusterConfig: *DefaultClusterConfig(), RealControllers: o.NoMachineControllers,
		Templates: mco.Templates{Arbiter: o.Arbiter, OneNodeIP: r.Is(13) && o.Platform == configv1.VSpherePlatformType},
	}
	spec.Masters, spec.Workers = o.counts()
	if o.ClusterConfig != nil {
		spec.ClusterConfig = *o.ClusterConfig
	}
	return spec
}
