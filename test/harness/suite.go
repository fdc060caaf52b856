// Package harness runs the product against a real API server and a simulated cluster.
//
// It reads the records with types of its own and spells out the object names, so
// that a change to what users rely on fails a test.
package harness

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/cnoctl/cnoctl/internal/sandbox"
)

// Suite is what the tests of one package share: an API server and the built
// programs, each made on first use. Its tests must not run in parallel.
type Suite struct {
	// ServerFlags are further flags of the next API server to start.
	ServerFlags map[string]string
	// ServerAddress, if set, is where it listens.
	ServerAddress netip.AddrPort

	server *sandbox.Server
	built  []string
}

// Main is the body of TestMain.
func (s *Suite) Main(m *testing.M) {
	ctrllog.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	m.Run()
	if err := s.StopServer(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// Server returns the shared API server.
func (s *Suite) Server(t testing.TB) *sandbox.Server {
	t.Helper()
	if s.server == nil {
		server, err := sandbox.StartServer(context.Background(), sandbox.ServerOptions{
			Assets: os.Getenv("KUBEBUILDER_ASSETS"), Log: os.Stderr, Flags: s.ServerFlags, Address: s.ServerAddress,
		})
		Must(t, err)
		s.server = server
	}
	return s.server
}

// StopServer stops the shared API server, if it runs.
func (s *Suite) StopServer() error {
	server := s.server
	if s.server = nil; server == nil {
		return nil
	}
	return server.Stop()
}

// Program returns the path of a program built from cmd/. It stays in _output, so
// that the next package's tests need not link it again.
func (s *Suite) Program(t testing.TB, name string) string {
	t.Helper()
	_, file, _, _ := runtime.Caller(0)
	path := filepath.Join(filepath.Dir(file), "..", "..", "_output", "test", name)
	if slices.Contains(s.built, name) {
		return path
	}
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-ldflags", "-s -w", "-o", path, "github.com/cnoctl/cnoctl/cmd/"+name)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building %s: %v\n%s", name, err, output)
	}
	s.built = append(s.built, name)
	return path
}
