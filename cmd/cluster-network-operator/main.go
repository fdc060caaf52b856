// Command cluster-network-operator is the in-cluster operator.
package main

import (
	"os"
	"runtime/debug"

	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/cnoctl/cnoctl/internal/operator"
)

func main() {
	// The operator is idle nearly all its life, so memory counts for more than time.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
	if operator.NewCommand(os.Getenv).ExecuteContext(signals.SetupSignalHandler()) != nil {
		os.Exit(1)
	}
}
