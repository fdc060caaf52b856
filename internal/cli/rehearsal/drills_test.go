package rehearsal

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/mco"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func inMemory(t *testing.T, opts sandbox.Options) *sandbox.Cluster {
	t.Helper()
	scheme, err := sandbox.NewScheme()
	must(t, err)
	cluster, err := sandbox.NewCluster(t.Context(), memory.New(scheme, clock.RealClock{}).Client(), clock.RealClock{}, opts)
	must(t, err)
	return cluster
}

func served(t *testing.T, opts sandbox.Options) Remote {
	t.Helper()
	remote := Remote{Dir: t.TempDir()}
	cluster := inMemory(t, opts)
	stop, err := serveDrills(remote.Dir, &drills{cluster: cluster, hosted: opts.Hosted, reboots: cluster.Reboots})
	must(t, err)
	t.Cleanup(func() { must(t, stop()) })
	return remote
}

func TestAFaultThatWouldDoNothingIsRefused(t *testing.T) {
	for want, c := range map[string]struct {
		cluster sandbox.Options
		fault   Fault
	}{
		"no Linux node named":        {sandbox.Options{}, Fault{Degrade, "worker-9"}},
		"knows no fault":             {sandbox.Options{}, Fault{"flood", "worker-0"}},
		"never drained":              {sandbox.Options{Masters: 1}, Fault{BlockDrain, "master-0"}},
		"no Machine Config Operator": {sandbox.Options{Hosted: true}, Fault{Degrade, "worker-0"}},
	} {
		remote := served(t, c.cluster)
		err := remote.Stage(t.Context(), c.fault)
		if _, refused := errors.AsType[*control.Refused](err); !refused || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", c.fault, err, want)
		}
		if report, err := remote.Report(t.Context()); err != nil || len(report.Faults) > 0 {
			t.Errorf("%s: then %v, %v", c.fault, report, err)
		}
	}
}

func TestABudgetInMemoryIsAnErrorAndLetsNoDrainThrough(t *testing.T) {
	cluster := inMemory(t, sandbox.Options{RebootTime: time.Nanosecond})
	must(t, cluster.GuardNode(t.Context(), "worker-0"))
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "worker-0"}}
	request := `{"spec":{"unschedulable":true},"metadata":{"annotations":{"` + mco.DesiredDrain + `":"drain-now"}}}`
	must(t, cluster.Client.Patch(t.Context(), node, client.RawPatch(types.MergePatchType, []byte(request))))
	var errs []error
	for _, loop := range cluster.Loops() {
		for i := 0; i < 3 && loop.Hop == sandbox.HopDrain; i++ {
			_, err := loop.Step(t.Context())
			errs = append(errs, err)
		}
	}
	if err := errors.Join(errs...); err == nil || !strings.Contains(err.Error(), "eviction needs an API server") {
		t.Errorf("got %v", err)
	}
}

func TestAnotherSandboxsTokenOrADamagedFileStagesNothing(t *testing.T) {
	running, stale := served(t, sandbox.Options{}), Remote{Dir: t.TempDir()}
	found, err := running.contact()
	must(t, err)
	path := filepath.Join(stale.Dir, contactFile)
	must(t, contact{Port: found.Port, Token: "of one that was killed"}.write(path))
	if err := stale.Stage(t.Context(), Fault{Degrade, "worker-0"}); err == nil || !strings.Contains(err.Error(), "no sandbox is ready") {
		t.Errorf("got %v", err)
	}
	must(t, os.WriteFile(path, []byte("{"), 0o600))
	if _, err := stale.Heal(t.Context()); err == nil || !strings.Contains(err.Error(), path+" is damaged") {
		t.Errorf("got %v", err)
	}
	if report, err := running.Report(t.Context()); err != nil || len(report.Faults) > 0 {
		t.Errorf("got %v, %v", report, err)
	}
}
