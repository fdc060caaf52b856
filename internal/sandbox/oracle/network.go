package oracle

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	networkv1 "github.com/openshift/api/network/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

// Where OVN-Kubernetes runs on each node.
const (
	OVNNamespace = "openshift-ovn-kubernetes"
	OVNNode      = "ovnkube-node"
)

const (
	sdnNamespace       = "openshift-sdn"
	ipsecAnnotation    = "networkoperator.openshift.io/ipsec-enabled"
	containerizedIPsec = "ovn-ipsec-containerized"
	// ovnDefaultMTU is what ovnkube uses when its file names none.
	ovnDefaultMTU = 1400

	geneveOverIPv4, geneveOverIPv6, vxlan = 58, 78, 50
)

// podNetwork is what a plugin starting now would read.
type podNetwork struct {
	mtu MTU
	// routable is zero unless the config names an MTU for gateway routes.
	routable int
	// overhead is the room the tunnel needs; header is what OVN-Kubernetes tests for.
	overhead, header int
	// tunnel is what the tunnel really adds.
	tunnel    int
	encrypted bool
	// containerized is true while IPsec's daemons have pods for hosts that lack them.
	containerized bool
}

// IsPlugin reports whether an object is part of a pod network's plugin.
func IsPlugin(obj client.Object) bool {
	return obj.GetNamespace() == OVNNamespace || obj.GetNamespace() == sdnNamespace
}

// Observer is the loop that shows the ledger each change to the pod network.
func Observer(env sim.Env, ledger *Ledger) *sim.Loop {
	ofPlugin := func(_, obj client.Object) bool { return IsPlugin(obj) }
	watches := []sim.Watch{{Kind: &corev1.ConfigMap{}, Matters: ofPlugin}, {Kind: &appsv1.DaemonSet{}, Matters: ofPlugin}}
	return sim.NewLoop(env, sim.HopObserver, watches, func(ctx context.Context, _ *sim.Pass) error {
		return ledger.Observe(ctx)
	})
}

func readPodNetwork(ctx context.Context, c client.Reader, opts Options, wasEncrypted bool) (podNetwork, error) {
	var config corev1.ConfigMap
	found, err := get(ctx, c, OVNNamespace, "ovnkube-config", &config)
	if err != nil {
		return podNetwork{}, err
	}
	var network podNetwork
	if found {
		network = parseOVNConfig(config.Data["ovnkube.conf"])
	} else if network, err = readSDN(ctx, c); err != nil {
		return podNetwork{}, err
	}
	if opts.ModelessIPsec {
		network.containerized, err = hasDaemonSet(ctx, c, "ovn-ipsec", containerizedIPsec)
		network.encrypted = network.containerized
		return network, err
	}
	var ds appsv1.DaemonSet
	if _, err := get(ctx, c, OVNNamespace, OVNNode, &ds); err != nil {
		return podNetwork{}, err
	}
	// Nodes go on encrypting until the pods without the switch have reached them.
	rolling := ds.Status.ObservedGeneration < ds.Generation || ds.Status.UpdatedNumberScheduled < ds.Status.DesiredNumberScheduled
	network.encrypted = ds.Annotations[ipsecAnnotation] == "true" || wasEncrypted && rolling
	if network.encrypted {
		network.containerized, err = hasDaemonSet(ctx, c, containerizedIPsec)
	}
	return network, err
}

// hasDaemonSet reports whether OVN-Kubernetes has a DaemonSet by any of these names.
func hasDaemonSet(ctx context.Context, c client.Reader, names ...string) (bool, error) {
	for _, name := range names {
		found, err := get(ctx, c, OVNNamespace, name, &appsv1.DaemonSet{})
		if err != nil {
			return false, err
		}
		if found {
			return true, nil
		}
	}
	return false, nil
}

func parseOVNConfig(text string) podNetwork {
	isDefault := func(section string) bool { return section == "default" }
	mtu := cmp.Or(INIInt(text, isDefault, "mtu"), ovnDefaultMTU)
	routable := INIInt(text, isDefault, "routable-mtu")
	network := podNetwork{
		mtu: MTU{Accepts: mtu, Sends: cmp.Or(routable, mtu)}, routable: routable,
		overhead: 100, header: geneveOverIPv4, tunnel: geneveOverIPv4,
	}
	subnets := iniValue(text, isDefault, "cluster-subnets")
	if strings.Contains(subnets, ":") {
		network.header = geneveOverIPv6
	}
	// The tunnel runs between the nodes' addresses of the primary family.
	if primary, _, _ := strings.Cut(subnets, ","); strings.Contains(primary, ":") {
		network.tunnel = geneveOverIPv6
	}
	return network
}

func readSDN(ctx context.Context, c client.Reader) (podNetwork, error) {
	// Asking first for a built-in kind spares other clusters a discovery request.
	if found, err := get(ctx, c, sdnNamespace, "sdn-config", &corev1.ConfigMap{}); !found {
		return podNetwork{}, err
	}
	var cluster networkv1.ClusterNetwork
	if found, err := get(ctx, c, "", "default", &cluster); !found || cluster.MTU == nil {
		return podNetwork{}, err
	}
	var migration corev1.ConfigMap
	if _, err := get(ctx, c, sdnNamespace, "sdn-config-mtu-migration", &migration); err != nil {
		return podNetwork{}, err
	}
	var override struct {
		MTU      int `json:"mtu"`
		Routable int `json:"routable-mtu"`
	}
	if err := yaml.Unmarshal([]byte(migration.Data["mtu.yaml"]), &override); err != nil {
		return podNetwork{}, fmt.Errorf("read mtu.yaml of sdn-config-mtu-migration: %w", err)
	}
	mtu := cmp.Or(override.MTU, int(*cluster.MTU))
	return podNetwork{mtu: MTU{Accepts: mtu, Sends: cmp.Or(override.Routable, mtu)}, routable: override.Routable, overhead: vxlan, tunnel: vxlan}, nil
}

func get(ctx context.Context, c client.Reader, namespace, name string, into client.Object) (bool, error) {
	err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, into)
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("read %s: %w", name, err)
	}
	return true, nil
}

// INIInt returns the last value of key in the chosen sections of an INI file,
// or zero if there is none or it is not a number.
func INIInt(text string, inSection func(string) bool, key string) int {
	n, err := strconv.Atoi(iniValue(text, inSection, key))
	if err != nil {
		return 0
	}
	return n
}

func iniValue(text string, inSection func(string) bool, key string) string {
	var section, value string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			section = strings.Trim(line, "[]")
		} else if k, v, ok := strings.Cut(line, "="); ok && inSection(section) && strings.TrimSpace(k) == key {
			value = strings.Trim(strings.TrimSpace(v), `"`)
		}
	}
	return value
}
