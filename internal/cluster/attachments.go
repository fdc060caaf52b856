package cluster

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
)

// Attachments returns the CNI config of every NetworkAttachmentDefinition.
func (c *Cluster) Attachments(ctx context.Context) (map[client.ObjectKey]string, error) {
	list := &unstructured.UnstructuredList{}
	list.SetAPIVersion("k8s.cni.cncf.io/v1")
	list.SetKind("NetworkAttachmentDefinitionList")
	if err := c.Live.List(ctx, list); err != nil {
		return nil, err
	}
	configs := make(map[client.ObjectKey]string, len(list.Items))
	for i := range list.Items {
		// One without a config has it in a file on the hosts.
		configs[client.ObjectKeyFromObject(&list.Items[i])], _, _ = unstructured.NestedString(list.Items[i].Object, "spec", "config")
	}
	return configs, nil
}

// AdditionalNetworks names the NetworkAttachmentDefinitions, but for the one that stands for the default network.
func (c *Cluster) AdditionalNetworks(ctx context.Context) (networks []string, _ error) {
	list := &metav1.PartialObjectMetadataList{}
	list.APIVersion, list.Kind = "k8s.cni.cncf.io/v1", "NetworkAttachmentDefinitionList"
	if err := c.Live.List(ctx, list); err != nil && !kube.Absent(err) {
		return nil, err
	}
	defaultNetwork := client.ObjectKey{Namespace: names.OVNNamespace, Name: "default"}
	for i := range list.Items {
		if key := client.ObjectKeyFromObject(&list.Items[i]); key != defaultNetwork {
			networks = append(networks, key.String())
		}
	}
	return networks, nil
}
