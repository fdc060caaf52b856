// Command cluster-network-operator is the in-cluster operator.
package main

import (
	"os"

	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/cnoctl/cnoctl/internal/operator"
)

func main() {
	if operator.NewCommand(os.Getenv).ExecuteContext(signals.SetupSignalHandler()) != nil {
		os.Exit(1)
	}
}
