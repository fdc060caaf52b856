// Package stock_test runs cnoctl beside a model of the stock operator and, with
// the build tag realstock, beside the real one.
package stock_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

const (
	exitDone     = 0
	exitFailure  = 1
	exitRefused  = 3
	exitUnderWay = 4

	operatorConfigPath = "operator.openshift.io/v1/networks/cluster"
	runnerLease        = "cnoctl-runner"
	fenceKey           = "cnoctl.io/fence"
	hostMTU            = 1500
	// roomyMTU leaves room for IPsec.
	roomyMTU = 1354
)

var suite h.Suite

func TestMain(m *testing.M) { suite.Main(m) }

// world is a cluster with a stock operator, real or modelled.
type world struct {
	*h.World
	t testing.TB
	// idle reports whether stock has no pass under way or due.
	idle func() bool
}

// onModel returns an installed cluster whose stock has no timer, so that only an edit or our waking moves it.
func onModel(t *testing.T, cluster sandbox.Options) world {
	t.Helper()
	return onModelWith(t, h.Options{Cluster: cluster})
}

func onModelWith(t *testing.T, opts h.Options) world {
	t.Helper()
	opts.Cluster.Masters, opts.Cluster.Workers = 1, cmp.Or(opts.Cluster.Workers, 1)
	w := world{World: suite.New(t, opts.BesideModel()), t: t}
	w.idle = w.StockIdle
	w.AwaitModel()
	t.Cleanup(w.expectGoodManners)
	return w
}

func migrate(to int, flags ...string) []string {
	return append([]string{"migrate", "mtu", "--to", strconv.Itoa(to), "--yes"}, flags...)
}

// startPatch and finishPatch are the runbook's two edits, with their keys sorted.
func startPatch(from, to int) string {
	return fmt.Sprintf(`{"migration":{"mtu":{"machine":{"to":%d},"network":{"from":%d,"to":%d}}}}`, hostMTU, from, to)
}

func finishPatch(mtu int) string {
	return fmt.Sprintf(`{"defaultNetwork":{"ovnKubernetesConfig":{"mtu":%d}},"migration":null}`, mtu)
}

func ipsecPatch(mode string) string {
	return fmt.Sprintf(`{"defaultNetwork":{"ovnKubernetesConfig":{"ipsecConfig":{"mode":%q}}}}`, mode)
}

// specPatches returns what the writes merged into the operator config's spec.
func (w world) specPatches(writes []h.Write) (patches []string) {
	for _, write := range writes {
		// Before 4.18 the conditions go to the same path.
		if write.To(operatorConfigPath) && write.Has(`"spec":`) {
			patches = append(patches, string(h.Decode[struct{ Spec json.RawMessage }](w.t, string(write.Body)).Spec))
		}
	}
	return patches
}

func (w world) podMTU() int { return w.ClusterConfig().Status.ClusterNetworkMTU }

func (w world) hasDaemonSet(name string) bool {
	return h.Find[appsv1.DaemonSet](w.World, h.OVNNamespace, name) != nil
}

// expectGoodManners checks that we wrote only our own objects, our own pauses and merge patches of the user's, and never stock's record.
// The one exception is stock's IPsec MachineConfigs, which an abort of ipsec disable may put back.
func (w world) expectGoodManners() {
	disableAborted := false
	for _, write := range w.Writes() {
		disableAborted = disableAborted || write.Has("IPsecDisable") && write.Has(`\"abort\":`)
		switch own := "/api/v1/namespaces/" + h.Namespace; {
		case strings.HasSuffix(write.Path, "reviews"), strings.HasPrefix(write.Path, own+"/events"), write.OfProbes():
		case strings.HasPrefix(write.Path, own+"/configmaps"):
			if write.Verb == http.MethodDelete {
				continue
			}
			if _, written := h.Decode[struct{ Data map[string]*string }](w.t, string(write.Body)).Data["applied"]; written {
				w.t.Errorf("%s writes stock's record: %s", write, write.Body)
			}
		case strings.Contains(write.Path, "/machineconfigpools/") && write.Has(`"annotations"`) && write.Has(`"paused"`): // a pause goes with its mark
		case disableAborted && strings.HasSuffix(write.Path, "/machineconfigs") && write.Has(`"name":"80-ipsec-`):
		case strings.Contains(write.Path, "/clusteroperators/cnoctl"): // the hold on upgrades
		case strings.HasSuffix(write.Path, "/clusteroperators") && write.Has(`"name":"cnoctl"`):
		case !strings.Contains(write.Path, "/networks/cluster") && !strings.HasSuffix(write.Path, "/clusteroperators/network/status"):
			w.t.Errorf("%s is not ours to make", write)
		case write.ContentType != string(types.MergePatchType) || !write.Has(`"resourceVersion"`):
			w.t.Errorf("%s is no conditional merge patch: %s %s", write, write.ContentType, write.Body)
		}
	}
	// This runs as a cleanup, when the test's own context has ended.
	var operator operv1.Network
	h.Must(w.t, w.Client.Get(context.Background(), types.NamespacedName{Name: "cluster"}, &operator))
	if spec := w.JSON(operator.Spec); strings.Contains(spec, fenceKey) {
		w.t.Errorf("a fence is left in %s", spec)
	}
}
