package signer

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"fmt"
	"slices"
	"strings"

	certv1 "k8s.io/api/certificates/v1"

	"github.com/cnoctl/cnoctl/internal/names"
)

const (
	nodeUserPrefix     = "system:ovn-node:"
	serviceAccountUser = "system:serviceaccount:" + names.OVNNamespace + ":" + names.OVNNodeServiceAccount
	// The API server sets this from a token that is bound to a pod. A requester cannot.
	nodeNameExtra = "authentication.kubernetes.io/node-name"

	oidSubjectAltName   = "2.5.29.17"
	oidBasicConstraints = "2.5.29.19"
	dnsNameTag          = 2
)

// refusal is why a request will never be signed.
type refusal struct{ reason, message string }

func refuse(reason, format string, args ...any) *refusal {
	return &refusal{reason, fmt.Sprintf(format, args...)}
}

// askingNode returns the name of the node that the requester speaks for.
func askingNode(spec certv1.CertificateSigningRequestSpec, nodeIdentity bool) (string, *refusal) {
	if node, is := strings.CutPrefix(spec.Username, nodeUserPrefix); is && node != "" && !strings.ContainsAny(node, "/%") {
		return node, nil
	}
	nodes := spec.Extra[nodeNameExtra]
	switch {
	case spec.Username != serviceAccountUser:
		return "", refuse("CSRInvalidUser", "user %q is not a node", spec.Username)
	case nodeIdentity:
		return "", refuse("CSRInvalidUser", "node identity is on, so a node must ask as %s<node>", nodeUserPrefix)
	case len(nodes) != 1 || nodes[0] == "":
		return "", refuse("CSRInvalidUser", "the ServiceAccount's token is not bound to a node")
	default:
		return nodes[0], nil
	}
}

// readRequest checks all that does not depend on the node.
func readRequest(spec certv1.CertificateSigningRequestSpec) (*x509.CertificateRequest, *refusal) {
	block, _ := pem.Decode(spec.Request)
	if block == nil || block.Type != "CERTIFICATE REQUEST" {
		return nil, refuse("CSRDecodeFailure", "the request is not a PEM block of type CERTIFICATE REQUEST")
	}
	request, err := x509.ParseCertificateRequest(block.Bytes)
	switch {
	case err != nil:
		return nil, refuse("CSRDecodeFailure", "the request cannot be read: %v", err)
	case !strong(request.PublicKey):
		return nil, refuse("CSRWeakKey", "the key must be RSA of at least 2048 bits, or ECDSA of at least 256")
	case request.CheckSignature() != nil:
		return nil, refuse("CSRInvalidSignature", "the request is not signed by its own key")
	case !slices.Equal(spec.Usages, []certv1.KeyUsage{certv1.UsageIPsecTunnel}):
		return nil, refuse("CSRInvalidUsage", "the usages are %q; only %q is signed", spec.Usages, certv1.UsageIPsecTunnel)
	case asksForCA(request):
		return nil, refuse("CSRInvalidUsage", "the request is for a CA certificate")
	}
	return request, nil
}

func strong(key crypto.PublicKey) bool {
	switch key := key.(type) {
	case *rsa.PublicKey:
		return key.N.BitLen() >= 2048
	case *ecdsa.PublicKey:
		return key.Params().BitSize >= 256
	}
	return false
}

func extension(request *x509.CertificateRequest, oid string) []byte {
	for _, e := range request.Extensions {
		if e.Id.String() == oid {
			return e.Value
		}
	}
	return nil
}

func asksForCA(request *x509.CertificateRequest) bool {
	var constraints struct {
		IsCA bool `asn1:"optional"`
	}
	value := extension(request, oidBasicConstraints)
	_, err := asn1.Unmarshal(value, &constraints)
	return value != nil && (err != nil || constraints.IsCA)
}

// checkNames compares the encoded alternative names, since the parser skips kinds that it does not know.
func checkNames(request *x509.CertificateRequest, node, chassis string) *refusal {
	if request.Subject.CommonName != chassis {
		return refuse("CSRInvalidName", "the common name is %q, but node %s has chassis ID %q",
			request.Subject.CommonName, node, chassis)
	}
	only, err := asn1.Marshal([]asn1.RawValue{{Class: asn1.ClassContextSpecific, Tag: dnsNameTag, Bytes: []byte(chassis)}})
	if err != nil || !bytes.Equal(extension(request, oidSubjectAltName), only) {
		return refuse("CSRInvalidName", "the one alternative name must be the DNS name %q, the chassis ID of node %s",
			chassis, node)
	}
	return nil
}
