package stock_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/operator"
	h "github.com/cnoctl/cnoctl/test/harness"
)

// backup answers reads of applied-cluster with an old copy once it is restored.
type backup struct {
	next     http.RoundTripper
	saved    string
	reads    *atomic.Int32
	restored *atomic.Bool
}

func (b backup) RoundTrip(r *http.Request) (*http.Response, error) {
	if !strings.HasSuffix(r.URL.Path, "/configmaps/"+names.AppliedConfigMap) {
		return b.next.RoundTrip(r)
	}
	if !b.restored.Load() {
		defer b.reads.Add(1)
		return b.next.RoundTrip(r)
	}
	header := http.Header{"Content-Type": {"application/json"}}
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(strings.NewReader(b.saved))}, nil
}

func TestTheOperatorExitsToStartAfreshAfterARestoreOfEtcd(t *testing.T) {
	w := onModel(t, roomy())
	applied := h.Get[corev1.ConfigMap](w.World, h.Namespace, names.AppliedConfigMap)
	old := w.JSON(applied)
	applied.Labels = map[string]string{"written": "after-the-backup"}
	h.Must(t, w.Client.Update(t.Context(), applied))

	var reads atomic.Int32
	var restored atomic.Bool
	config := rest.CopyConfig(w.CLIProxy.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return backup{next: next, saved: old, reads: &reads, restored: &restored}
	})
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ended := make(chan error, 1)
	go func() {
		ended <- operator.Run(ctx, config, operator.Options{
			Identity: "runner-0", DriveStock: true, MetricsAddress: "0", ProbeAddress: "0", Registry: prometheus.NewRegistry(), Log: logr.Discard(),
		})
	}()
	w.Eventually("the runner has read the record", func() bool { return w.runner() != "" && reads.Load() > 0 })
	restored.Store(true)
	w.Eventually("the runner exits", func() bool { return len(ended) > 0 })
	if err := <-ended; !errors.Is(err, cluster.ErrRestored) {
		t.Errorf("it ended with %v", err)
	}
	h.Equal(t, "the runner afterwards", w.runner(), "")
}
