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

const ovnGroup = "k8s.ovn.org"

// attachments leaves out those that OVN-Kubernetes generates for user-defined networks.
func (g *gatherer) attachments(ctx context.Context) error {
	list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "k8s.cni.cncf.io/v1", Kind: "NetworkAttachmentDefinitionList"}}
	err := g.list(ctx, "network-attachment-definitions.k8s.cni.cncf.io", list)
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

func (g *gatherer) userDefinedNetworks(ctx context.Context) error {
	for _, kind := range []struct {
		name string
		spec []string
	}{{"UserDefinedNetwork", []string{"spec"}}, {"ClusterUserDefinedNetwork", []string{"spec", "network"}}} {
		list := &unstructured.UnstructuredList{}
		list.SetAPIVersion(ovnGroup + "/v1")
		list.SetKind(kind.name + "List")
		if err := g.list(ctx, strings.ToLower(kind.name)+"s."+ovnGroup, list); err != nil {
			return err
		}
		for _, item := range list.Items {
			for _, topology := range []string{"layer2", "layer3", "localnet"} {
				if mtu, _, err := unstructured.NestedInt64(item.Object, slices.Concat(kind.spec, []string{topology, "mtu"})...); err == nil && mtu != 0 {
					g.OwnMTU = append(g.OwnMTU, fmt.Sprintf("%s at %d", path.Join(item.GetNamespace(), item.GetName()), mtu))
				}
			}
		}
	}
	return nil
}
