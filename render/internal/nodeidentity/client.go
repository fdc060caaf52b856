package nodeidentity

import (
	"net"

	"github.com/cnoctl/cnoctl/render/internal/operand"
)

const (
	// OVNGroup is the group in each certificate that ovnkube gets.
	OVNGroup = "system:ovn-nodes"
	// OVNCertDir is where ovnkube keeps its certificate, under its state directory.
	OVNCertDir = "/ovnkube-node-certs"
)

// OVNCertificate is the file with ovnkube's certificate and key, in a container
// that has ovnkube's state directory at stateDir.
func OVNCertificate(stateDir string) string {
	return stateDir + OVNCertDir + "/ovnkube-client-current.pem"
}

// KubectlFlags have kubectl act as this node's ovnkube. With node identity off
// there are none, and it uses the pod's ServiceAccount.
func KubectlFlags(in operand.Input, stateDir string) []string {
	if !in.NodeIdentity {
		return nil
	}
	return []string{
		"--server=" + apiServerURL(in),
		"--certificate-authority=/var/run/secrets/kubernetes.io/serviceaccount/ca.crt",
		"--client-certificate=" + OVNCertificate(stateDir),
		"--client-key=" + OVNCertificate(stateDir),
	}
}

func apiServerURL(in operand.Input) string {
	return "https://" + net.JoinHostPort(in.APIServerHost, in.APIServerPort)
}
