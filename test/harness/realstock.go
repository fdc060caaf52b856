//go:build realstock

package harness

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cnoctl/cnoctl/internal/sandbox/realstock"
)

// What stock logs around each pass.
const (
	passBegins = "Reconciling Network.operator.openshift.io"
	passEnds   = "Operconfig Controller complete"
)

// RealStock is a running build of the stock operator.
type RealStock struct {
	log    Buffer
	busyAt time.Time
}

// NewOnRealStock returns a cluster of release RELEASE that the build in STOCK_DIR has installed. With LIGHT
// set it has the pod network alone, which shortens stock's passes. Stock's log goes to the test's artifacts.
func (s *Suite) NewOnRealStock(t testing.TB, opts Options) (*World, *RealStock) {
	t.Helper()
	opts.Uninstalled, opts.Cluster.Version = true, os.Getenv("RELEASE")+".0"
	light := os.Getenv("LIGHT") != ""
	if light {
		opts.Cluster.OperatorConfig = Light(opts.Cluster.OperatorConfig)
	}
	// The build's CRDs and operands must not outlive the test.
	w := s.NewAlone(t, opts)
	if light {
		w.DisableNodeIdentity()
	}
	file, err := os.Create(filepath.Join(t.ArtifactDir(), "stock.log"))
	Must(t, err)
	stock := &RealStock{}
	process, err := realstock.Start(t.Context(), s.Server(t), realstock.Options{
		Dir: os.Getenv("STOCK_DIR"), Log: io.MultiWriter(&stock.log, file),
	})
	Must(t, err)
	t.Cleanup(func() {
		if err := process.Err(); err != nil {
			t.Errorf("stock ended by itself: %v", err)
		}
		Must(t, process.Kill())
		Must(t, file.Close())
	})
	began := time.Now()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	Must(t, process.WaitInstalled(ctx, w.Client))
	// A second pass follows the install, and still changes workloads.
	w.Eventually("stock is idle", stock.Idle)
	t.Logf("installed in %.0f s", time.Since(began).Seconds())
	return w, stock
}

// Idle reports whether no pass is under way or due. One that is due begins at once, so a second of rest
// shows that none is. It must be polled.
func (s *RealStock) Idle() bool {
	if text := s.log.String(); strings.LastIndex(text, passEnds) <= strings.LastIndex(text, passBegins) {
		s.busyAt = time.Now()
	}
	return time.Since(s.busyAt) > time.Second
}
