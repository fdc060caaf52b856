package operator

import (
	"fmt"
	"net"

	"github.com/joho/godotenv"
)

// apiServerFrom returns the URL in a file such as a node's /etc/kubernetes/apiserver-url.env.
// A pod's own variables name a Service, which is out of reach until there is a pod network.
func apiServerFrom(file string) (string, error) {
	const hostKey, portKey = "KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT"
	variables, err := godotenv.Read(file)
	if err != nil {
		return "", fmt.Errorf("reading the API server's address from %s: %w", file, err)
	}
	if variables[hostKey] == "" || variables[portKey] == "" {
		return "", fmt.Errorf("%s must set %s and %s", file, hostKey, portKey)
	}
	return "https://" + net.JoinHostPort(variables[hostKey], variables[portKey]), nil
}
