// Package operatorpki renders the requests for certificates that the operator itself fills.
package operatorpki

import (
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/nodeidentity"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

const group, version, kind = "network.operator.openshift.io", "v1", "OperatorPKI"

type spec struct {
	TargetCert certificate `json:"targetCert"`
}

type certificate struct {
	CommonName string `json:"commonName"`
}

// Objects returns each OperatorPKI that an operand needs, and their CRD.
func Objects(in operand.Input) ([]operand.Object, error) {
	objects := []operand.Object{operand.CRD{Group: group, Kind: kind, Plural: "operatorpkis", Versions: []string{version}}.Object()}
	request := func(namespace, name, commonName string) {
		objects = append(objects, operand.Custom(group+"/"+version, kind, namespace, name, spec{certificate{commonName}}))
	}
	// Even with IPsec off: nodes keep their certificates, which a new CA would not vouch for.
	if in.Spec.DefaultNetwork.Type == operv1.NetworkTypeOVNKubernetes {
		request(names.OVNNamespace, "signer", "ovn-kubernetes-signer")
	}
	if nodeidentity.Runs(in) {
		request(names.NodeIdentityNamespace, names.NodeIdentity, nodeidentity.WebhookHost(in))
	}
	return objects, nil
}
