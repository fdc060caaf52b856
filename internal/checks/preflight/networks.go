package preflight

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	ovnGroup           = "k8s.ovn.org"
	attachmentVersion  = "k8s.cni.cncf.io/v1"
	attachmentList     = "NetworkAttachmentDefinitionList"
	attachmentResource = "network-attachment-definitions.k8s.cni.cncf.io"
)

// attachments leaves out those that OVN-Kubernetes generates for user-defined networks.
func (g *gatherer) attachments(ctx context.Context) error {
	list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: attachmentVersion, Kind: attachmentList}}
	err := g.list(ctx, attachmentResource, list)
	for i := range list.Items {
		if item := &list.Items[i]; !slices.ContainsFunc(item.OwnerReferences, isUserDefinedNetwork) {
			g.Attachments = append(g.Attachments, path.Join(item.Namespace, item.Name))
		}
	}
	return err
}

func isUserDefinedNetwork(owner metav1.OwnerReference) bool {
	return strings.HasPrefix(owner.APIVersion, ovnGroup+"/") && strings.HasSuffix(owner.Kind, "UserDefinedNetwork")
}

// userDefinedNetwork is the name and the network settings of either kind.
type userDefinedNetwork struct {
	name     string
	settings map[string]any
}

func (g *gatherer) listUserDefinedNetworks(ctx context.Context) (all []userDefinedNetwork, err error) {
	for _, kind := range []struct {
		name string
		spec []string
	}{{"UserDefinedNetwork", []string{"spec"}}, {"ClusterUserDefinedNetwork", []string{"spec", "network"}}} {
		list := &unstructured.UnstructuredList{}
		list.SetAPIVersion(ovnGroup + "/v1")
		list.SetKind(kind.name + "List")
		if err := g.list(ctx, strings.ToLower(kind.name)+"s."+ovnGroup, list); err != nil {
			return nil, err
		}
		for _, item := range list.Items {
			settings, _, _ := unstructured.NestedMap(item.Object, kind.spec...)
			all = append(all, userDefinedNetwork{name: path.Join(item.GetNamespace(), item.GetName()), settings: settings})
		}
	}
	return all, nil
}

func (g *gatherer) userDefinedNetworks(ctx context.Context) error {
	networks, err := g.listUserDefinedNetworks(ctx)
	for _, network := range networks {
		for _, topology := range []string{"layer2", "layer3", "localnet"} {
			if mtu, _, _ := unstructured.NestedInt64(network.settings, topology, "mtu"); mtu != 0 {
				g.OwnMTU = append(g.OwnMTU, fmt.Sprintf("%s at %d", network.name, mtu))
			}
		}
	}
	return err
}
