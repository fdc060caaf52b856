package daytwo_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/seed"
	h "github.com/cnoctl/cnoctl/test/harness"
)

// lived starts a cluster that differs from a default sandbox in everything that a copy takes over.
func lived(t *testing.T) running {
	network := filepath.Join(t.TempDir(), "network.yaml")
	h.Must(t, os.WriteFile(network, []byte("spec: {defaultNetwork: {ovnKubernetesConfig: {mtu: 8800, ipsecConfig: {mode: Full}}}}\n"), 0o600))
	s := startSandbox(t, "--release 4.16 --platform aws --operator stock-model --masters 3 --workers 1 --pool gpu=2 --config "+network)
	c, ctx := s.client(), t.Context()
	s.await("sandbox report --dir "+s.dir, "6 reboots")

	h.Must(t, c.Create(ctx, seed.Node("win.example.com", "windows", time.Now(), "worker")))
	gpu := &mcfgv1.MachineConfigPool{ObjectMeta: metav1.ObjectMeta{Name: "gpu"}}
	h.Must(t, c.Patch(ctx, gpu, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"maxUnavailable":2}}`))))
	h.Must(t, c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}))
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"}}
	budget.Spec.MinAvailable = new(intstr.FromInt32(1))
	h.Must(t, c.Create(ctx, budget))
	budget.Status = policyv1.PodDisruptionBudgetStatus{ObservedGeneration: 1, ExpectedPods: 1, CurrentHealthy: 1, DesiredHealthy: 1}
	h.Must(t, c.Status().Update(ctx, budget))
	return s
}

// notOfThePlan matches the cluster's ID and the time of day.
var notOfThePlan = regexp.MustCompile(`"(id|readAt|finishesAt)": "[^"]*"|\w+ ago\)|Finishes: [^,]*`)

// plans has all that some dry runs say, once the machines are at rest.
func (s running) plans() (text string) {
	for _, change := range []string{"migrate mtu --to 8700 --node-time 5m", "ipsec disable --node-time 5m", "migrate gateway --to local"} {
		line := change + " --dry-run --ignore-budgets"
		h.Poll(func() bool { return s.cnoctl(line).Code == 0 })
		text += s.cnoctl(line+" -o json").Expect(0).Stdout + s.cnoctl(line).Stdout
	}
	return notOfThePlan.ReplaceAllString(text, "")
}

func TestACopyOfAGatheredClusterGivesTheSamePlansAndRunsThem(t *testing.T) {
	original, folder := lived(t), filepath.Join(t.TempDir(), "gathered")
	want := original.plans()
	h.Contains(t, want, "4.16.0", "8800", "gpu", "win.example.com", "shop/db")
	approved := filepath.Join(t.TempDir(), "approved.yaml")
	original.cnoctl("migrate mtu --to 8700 --ignore-budgets --out " + approved).Expect(0)
	original.cnoctl("gather --dir " + folder).Expect(0)
	original.stop()

	copied := startSandbox(t, "--uplink gpu=bond0 --from "+folder)
	h.Contains(t, copied.Stderr.String()+copied.Stdout.String(), "OpenShift 4.16.0 on platform AWS, with 7 nodes and 3 pools",
		"left out: Secrets", "left out: the drains that PodDisruptionBudget shop/db", "operator stock-model")
	h.Equal(t, "what is left out", strings.Count(copied.Stderr.String(), "left out: "), 5)
	h.Equal(t, "the copy's plans", copied.plans(), want)
	var gpu mcfgv1.MachineConfigPool
	h.Must(t, copied.client().Get(t.Context(), client.ObjectKey{Name: "gpu"}, &gpu))
	h.Equal(t, "maxUnavailable", gpu.Spec.MaxUnavailable.String(), "2")
	copied.cnoctl("migrate mtu --to 8700 --yes").Expect(3, "shop/db can never allow")
	copied.drill("report").Expect(0, " 0 reboots and 0 violations")
	copied.cnoctl("apply --yes -f " + approved).Expect(0)
	copied.drill("report").Expect(0, " 12 reboots and 0 violations")
	h.Contains(t, copied.stop().Stderr, "saw 12 reboots")
}
