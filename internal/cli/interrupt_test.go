package cli

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/cli/command"
)

// statusAgainst runs cnoctl status against a server, with a kubeconfig that holds nothing.
func statusAgainst(ctx context.Context, t *testing.T, handler http.HandlerFunc) (code int, stderr string) {
	server := httptest.NewServer(handler)
	defer server.Close()
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	if err := os.WriteFile(kubeconfig, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	var out, errs strings.Builder
	env := command.Env{In: strings.NewReader(""), Out: &out, Err: &errs, Getenv: func(string) string { return "" }}
	// With a day for each request, only the interrupt can end one.
	code = Execute(ctx, env, []string{"status", "--kubeconfig", kubeconfig, "--server", server.URL, "--request-timeout", "24h"})
	return code, errs.String()
}

func TestAnInterruptEndsAFirstRequestThatGetsNoAnswer(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	code, stderr := statusAgainst(ctx, t, func(_ http.ResponseWriter, r *http.Request) {
		interrupt()
		<-r.Context().Done()
	})
	if code != command.ExitFailure || stderr != "Error: interrupted\n" {
		t.Errorf("exit status %d: %s", code, stderr)
	}
}

func TestALoginThatIsRefusedFromTheStartEndsTheCommand(t *testing.T) {
	code, stderr := statusAgainst(t.Context(), t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
	})
	if code != command.ExitFailure || !strings.Contains(stderr, "Log in again") {
		t.Errorf("exit status %d: %s", code, stderr)
	}
}
