package render

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cnoctl/cnoctl/internal/addons/api"
	"github.com/cnoctl/cnoctl/render/internal/addon"
	"github.com/cnoctl/cnoctl/render/internal/kubemacpool"
	"github.com/cnoctl/cnoctl/render/internal/linuxbridge"
	"github.com/cnoctl/cnoctl/render/internal/multus"
	"github.com/cnoctl/cnoctl/render/internal/nmstate"
	"github.com/cnoctl/cnoctl/render/internal/operand"
	"github.com/cnoctl/cnoctl/render/internal/ovs"
)

// AddonsSpec is the spec of a NetworkAddonsConfig. Other modules fill it by decoding JSON.
type AddonsSpec = api.Spec

// AddonFacts is what rendering add-ons needs beyond their spec.
type AddonFacts struct {
	Images AddonImages
	// OpenShift leaves Multus to the cluster network, and picks that platform's host directories.
	OpenShift bool
	// SecurityContextConstraints says that the cluster serves that kind.
	SecurityContextConstraints bool
}

// AddonImages names the container image of each add-on.
type AddonImages struct {
	Multus       string `json:"multus"`
	LinuxBridge  string `json:"linuxBridge"`
	BridgeMarker string `json:"bridgeMarker"`
	OVS          string `json:"ovs"`
	KubeMacPool  string `json:"kubeMacPool"`
	NMState      string `json:"nmstate"`
}

// AddonImagesFrom reads the variables that name the images, such as KUBEMACPOOL_IMAGE.
// One that is unset or empty gives the public image whose arguments are rendered.
func AddonImagesFrom(getenv func(string) string) AddonImages {
	image := func(variable, repository, digest string) string {
		return cmp.Or(getenv(variable), repository+"@sha256:"+digest)
	}
	return AddonImages{
		Multus:       image("MULTUS_IMAGE", "ghcr.io/k8snetworkplumbingwg/multus-cni", "2b9671447f3ea4e7e56730843dbf59445b9307246f393b61386b896d56ae51c9"),
		LinuxBridge:  image("LINUX_BRIDGE_IMAGE", "quay.io/kubevirt/cni-default-plugins", "976a24392c2a096c38c2663d234b2d3131f5c24558889196d30b9ac1b6716788"),
		BridgeMarker: image("LINUX_BRIDGE_MARKER_IMAGE", "quay.io/kubevirt/bridge-marker", "f9611ec10bb4aec44b0ec19f9b9d748a36255c089a1f59bc76e5fc37acc0fed2"),
		OVS:          image("OVS_CNI_IMAGE", "ghcr.io/k8snetworkplumbingwg/ovs-cni-plugin", "435f374b434b3bc70a5cfaba0011fdcf5f433d96b98b06d29306cbd8db3a8c21"),
		KubeMacPool:  image("KUBEMACPOOL_IMAGE", "quay.io/kubevirt/kubemacpool", "d009c4829af2a3b46f70d54687075aa401d216c27fd965f24c0c5b7b3b7d92c7"),
		NMState:      image("NMSTATE_HANDLER_IMAGE", "quay.io/nmstate/kubernetes-nmstate-handler", "82a795539b52feb947b1dd17ac035efe47bb6096c1527072f1ae6b1fbf5fa1d2"),
	}
}

// Addons is Objects for a NetworkAddonsConfig, whose spec must be valid and
// defaulted. The namespace is always among them, even for a nil spec.
func Addons(spec *AddonsSpec, facts AddonFacts) ([]*unstructured.Unstructured, error) {
	in := addon.Input{Spec: spec, Images: addon.Images(facts.Images), OpenShift: facts.OpenShift, Confined: facts.SecurityContextConstraints}
	renderers := map[string]func(addon.Input) ([]operand.Object, error){
		"multus": multus.Addon, "linuxBridge": linuxbridge.Objects, "ovs": ovs.Objects, "kubeMacPool": kubemacpool.Objects, "nmstate": nmstate.Objects,
	}
	all := []operand.Object{addon.NamespaceObject()}
	for _, name := range spec.Deployed() {
		objects, err := renderers[name](in)
		if err == nil {
			err = operand.CheckImages(objects)
		}
		if err != nil {
			return nil, fmt.Errorf("render %s: %w", name, err)
		}
		all = append(all, objects...)
	}
	return operand.InApplyOrder(all)
}
