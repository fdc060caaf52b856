//go:build realstock

package daytwo_test

import (
	"context"
	"io"
	"os"
	"testing"
	"time"

	"github.com/cnoctl/cnoctl/internal/sandbox/realstock"
	h "github.com/cnoctl/cnoctl/test/harness"
)

// TestRealStock chains its scenarios on one cluster, because a real install takes a minute.
func TestRealStock(t *testing.T) {
	w := world{World: suite.New(t, h.Options{Uninstalled: true}), t: t}
	stock, err := realstock.Start(t.Context(), suite.Server(t), realstock.Options{Dir: os.Getenv("STOCK_DIR"), Log: io.Discard})
	h.Must(t, err)
	t.Cleanup(func() { h.Must(t, stock.Kill()) })
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	h.Must(t, stock.WaitInstalled(ctx, w.Client))

	chain(t, w, scenario{"abort", abortFirstRound}, scenario{"fewest-reboots", encryptInFewestReboots},
		scenario{"gateway", localGateway}, scenario{"dual-stack", dualStack})
}
