package realstock

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/cnoctl/cnoctl/internal/sandbox"
)

// becomeRelease gives the cluster the build's own CRDs, and what else its release would have.
func becomeRelease(ctx context.Context, server *sandbox.Server, b *build, release string) error {
	// This replaces a CRD that is already served.
	if _, err := envtest.InstallCRDs(server.Config, envtest.CRDInstallOptions{CRDs: b.crds}); err != nil {
		return fmt.Errorf("install the build's CRDs: %w", err)
	}
	if err := publishGates(ctx, server.Client, release); err != nil {
		return fmt.Errorf("publish the feature gates: %w", err)
	}
	return completeNodes(ctx, server.Client)
}

// gates lists every gate that some release's operator asks about, since it panics on an unlisted one.
// No manifest holds them.
func gates(release string) (configv1.FeatureGateDetails, error) {
	const never = "99.0"
	onByDefaultFrom := map[configv1.FeatureGateName]string{
		"AdminNetworkPolicy":             "4.16",
		"NetworkLiveMigration":           "4.16",
		"NetworkSegmentation":            "4.18",
		"PersistentIPsForVirtualization": "4.18",
		"PreconfiguredUDNAddresses":      "4.21",
		"AWSDualStackInstall":            never,
		"AzureDualStackInstall":          never,
		"ConfigurablePKI":                never,
		"DNSNameResolver":                never,
		"EVPN":                           never,
		"NetworkConnect":                 never,
		"NetworkObservabilityInstall":    never,
		"NoOverlayMode":                  never,
		"OVNObservability":               never,
		"ShortCertRotation":              never,
	}
	details := configv1.FeatureGateDetails{Version: release}
	running, err := version.ParseGeneric(release)
	if err != nil {
		return details, err
	}
	for _, name := range slices.Sorted(maps.Keys(onByDefaultFrom)) {
		gate := configv1.FeatureGateAttributes{Name: name}
		if running.AtLeast(version.MustParseGeneric(onByDefaultFrom[name])) {
			details.Enabled = append(details.Enabled, gate)
		} else {
			details.Disabled = append(details.Disabled, gate)
		}
	}
	return details, nil
}

func publishGates(ctx context.Context, c client.Client, release string) error {
	details, err := gates(release)
	if err != nil {
		return err
	}
	var gate configv1.FeatureGate
	if err := c.Get(ctx, client.ObjectKey{Name: "cluster"}, &gate); err != nil {
		return err
	}
	gate.Status.FeatureGates = []configv1.FeatureGateDetails{details}
	return c.Status().Update(ctx, &gate)
}

// completeNodes adds what a kubelet would and 4.14 needs: the beta label that its workloads select, and an
// address. That is from the range for benchmarks, and stock only writes it into its manifests.
func completeNodes(ctx context.Context, c client.Client) error {
	var nodes corev1.NodeList
	if err := c.List(ctx, &nodes); err != nil {
		return err
	}
	address := netip.MustParseAddr("198.18.0.0")
	for _, node := range nodes.Items {
		address = address.Next()
		patch := client.MergeFrom(node.DeepCopy())
		node.Labels["beta.kubernetes.io/os"] = node.Labels[corev1.LabelOSStable]
		if hasKubelet := node.Status.NodeInfo.KubeletVersion != ""; !hasKubelet {
			node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address.String()}}
		}
		// A node's status subresource takes its labels too.
		if err := c.Status().Patch(ctx, &node, patch); err != nil {
			return fmt.Errorf("complete node %s: %w", node.Name, err)
		}
	}
	return nil
}
