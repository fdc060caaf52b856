package sandbox_test

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/cnoctl/cnoctl/internal/sandbox"
)

// server is shared by the tests of this package, which reset it in turn.
var server *sandbox.Server

func TestMain(m *testing.M) {
	ctrllog.SetLogger(logr.Discard())
	if err := runWithServer(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runWithServer(m *testing.M) (err error) {
	// The sandbox must ignore both: every test fails if it tries that cluster.
	for name, value := range map[string]string{"USE_EXISTING_CLUSTER": "true", "KUBECONFIG": os.DevNull} {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	server, err = sandbox.StartServer(context.Background(), serverOptions(""))
	if err != nil {
		return err
	}
	m.Run()
	return server.Stop()
}

func serverOptions(dir string) sandbox.ServerOptions {
	return sandbox.ServerOptions{Dir: dir, Assets: os.Getenv("KUBEBUILDER_ASSETS"), Log: os.Stderr}
}
