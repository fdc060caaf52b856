package process_test

import (
	"path/filepath"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

func TestTheSandboxImitatesAReleaseAPlatformAndPools(t *testing.T) {
	cnoctl, dir := suite.Program(t, "cnoctl"), t.TempDir()
	kubeconfig := filepath.Join(dir, "kubeconfig")
	const flags = "--release 4.13 --platform vsphere --pool infra=2 --pool gpu=0 --masters 1 --workers 1 --reboot-time 50ms"
	running := h.Launch(t, nil, cnoctl, append([]string{"sandbox", "--dir", dir}, strings.Fields(flags)...)...)
	running.AwaitLine("ready")

	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	h.Must(t, err)
	scheme, err := sandbox.NewScheme()
	h.Must(t, err)
	c, err := client.New(config, client.Options{Scheme: scheme})
	h.Must(t, err)
	var infra configv1.Infrastructure
	h.Must(t, c.Get(t.Context(), client.ObjectKey{Name: "cluster"}, &infra))
	h.Equal(t, "the platform", infra.Status.PlatformStatus.Type, configv1.VSpherePlatformType)
	var pools mcfgv1.MachineConfigPoolList
	h.Must(t, c.List(t.Context(), &pools))
	counts := map[string]int32{}
	for _, pool := range pools.Items {
		counts[pool.Name] = pool.Status.MachineCount
	}
	h.Equal(t, "the pools", counts, map[string]int32{"master": 1, "worker": 1, "infra": 2, "gpu": 0})
	h.Launch(t, []string{"KUBECONFIG=" + kubeconfig}, cnoctl, "ipsec", "enable", "--yes").Wait().Expect(3, "4.13.0")

	running.Interrupt()
	running.Wait().Expect(0, "4 nodes", "operator stock-model")
}
