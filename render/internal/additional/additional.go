// Package additional renders the spec's additional networks.
package additional

import (
	"cmp"

	operv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

const group, kind = "k8s.cni.cncf.io", "NetworkAttachmentDefinition"

type attachmentSpec struct {
	Config string `json:"config"`
}

// CRD defines NetworkAttachmentDefinitions.
func CRD() operand.Object {
	return operand.CRD{
		Group: group, Kind: kind, Versions: []string{"v1"},
		Plural: "network-attachment-definitions", Singular: "network-attachment-definition", ShortNames: []string{"net-attach-def", "nad"},
	}.Object()
}

// Objects returns a NetworkAttachmentDefinition for each network, and their CRD.
// One with an illegal name is rendered too, so that its refusal is reported.
func Objects(in operand.Input) ([]operand.Object, error) {
	// ovnkube watches the kind even without Multus.
	if !in.Multus() && in.Spec.DefaultNetwork.Type != operv1.NetworkTypeOVNKubernetes {
		return nil, nil
	}
	objects := []operand.Object{CRD()}
	position := map[types.NamespacedName]int{}
	for _, network := range in.Spec.AdditionalNetworks {
		cni, err := config.CNIConfig(network)
		if err != nil {
			return nil, err
		}
		key := types.NamespacedName{Namespace: cmp.Or(network.Namespace, metav1.NamespaceDefault), Name: network.Name}
		attachment := operand.Marked(operand.Custom(group+"/v1", kind, key.Namespace, key.Name, attachmentSpec{cni}), names.NonCriticalAnnotation)
		// Of two with one name the later stands, as under stock, which applies both.
		if i, repeated := position[key]; repeated {
			objects[i] = attachment
			continue
		}
		position[key] = len(objects)
		objects = append(objects, attachment)
	}
	return objects, nil
}
