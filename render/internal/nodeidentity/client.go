package nodeidentity

import (
	"net"

	"github.com/cnoctl/cnoctl/render/internal/operand"
)

const (
	// OVNGroup is the group in each certificate that ovnkube gets.
	OVNGroup = "system:ovn-nodes"
	// OVNHostState holds a node's databases and certificates. Other operators rely on this path.
	OVNHostState = "/var/lib/ovn-ic/etc"
	// OVNState is OVNHostState in every container. OVNCertificate is an absolute
	// link, which dangles under any other name.
	OVNState = "/etc/ovn"
	// OVNCertDir is where ovnkube keeps its certificates.
	OVNCertDir = OVNState + "/ovnkube-node-certs"
	// OVNCertificate leads to ovnkube's current certificate and key.
	OVNCertificate = OVNCertDir + "/ovnkube-client-current.pem"
)

// CertificateMount lets a container read OVNCertificate.
func CertificateMount() operand.Mount { return operand.HostPath(OVNHostState, OVNState).ReadOnly() }

// KubectlFlags have kubectl act as this node's ovnkube, given CertificateMount.
// With node identity off there are none, and it uses the pod's ServiceAccount.
func KubectlFlags(in operand.Input) []string {
	if !in.NodeIdentity {
		return nil
	}
	return []string{
		"--server=" + apiServerURL(in),
		"--certificate-authority=/var/run/secrets/kubernetes.io/serviceaccount/ca.crt",
		"--client-certificate=" + OVNCertificate,
		"--client-key=" + OVNCertificate,
	}
}

func apiServerURL(in operand.Input) string {
	return "https://" + net.JoinHostPort(in.APIServerHost, in.APIServerPort)
}
