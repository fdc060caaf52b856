package cluster

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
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
