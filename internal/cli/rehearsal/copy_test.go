package rehearsal

import (
	"maps"
	"slices"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/cli/gather"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/sandbox"
)

// outlineOf reads a cluster in memory, as if its operator had applied the default network.
func outlineOf(t *testing.T, opts sandbox.Options) *gather.Outline {
	t.Helper()
	opts.OperatorConfig = config.Merge(sandbox.DefaultClusterConfig(), nil)
	original, err := gather.OutlineOfCluster(t.Context(), inMemory(t, opts).Client)
	must(t, err)
	original.Applied = config.Defaulted(opts.OperatorConfig, nil, config.Cluster{HostMTU: 1500})
	return original
}

func TestEachKindOfClusterIsCopiedWithItsTopology(t *testing.T) {
	for name, opts := range map[string]sandbox.Options{
		"usual": {Pools: map[string]int{"gpu": 2, "empty": 0}}, "single node": {Masters: 1}, "compact": {Masters: 3},
		"hosted": {Hosted: true}, "arbiter": {Masters: 2, Arbiter: true},
	} {
		original := outlineOf(t, opts)
		c, err := CopyOf(original, sandbox.Options{Masters: 3, Workers: 3})
		must(t, err)
		copied, err := gather.OutlineOfCluster(t.Context(), inMemory(t, c.Cluster).Client)
		must(t, err)
		a, b := original.Infrastructure.Status, copied.Infrastructure.Status
		sameTopology := a.ControlPlaneTopology == b.ControlPlaneTopology && a.InfrastructureTopology == b.InfrastructureTopology
		sameNodes := slices.EqualFunc(original.Nodes, copied.Nodes, func(a, b corev1.Node) bool { return maps.Equal(a.Labels, b.Labels) })
		samePools := slices.EqualFunc(original.Pools, copied.Pools, func(a, b mcfgv1.MachineConfigPool) bool {
			return a.Name == b.Name && a.Status.MachineCount == b.Status.UpdatedMachineCount
		})
		if !sameTopology || !sameNodes || !samePools || len(c.LeftOut) != len(neverCopied()) {
			t.Errorf("%s: same topology %t, nodes %t, pools %t; left out %q", name, sameTopology, sameNodes, samePools, c.LeftOut)
		}
	}
}

func TestACopySaysHowItDiffers(t *testing.T) {
	for want, c := range map[string]struct {
		change          func(*gather.Outline)
		podMTU, hostMTU int
	}{
		"edits of the Network objects": {func(o *gather.Outline) { config.SetPodMTU(&o.Operator.Spec, 1300) }, 1400, 1500},
		"the applied network":          {func(o *gather.Outline) { o.Applied, o.Config.Status.ClusterNetworkMTU = nil, 1300 }, 1300, 1500},
		"the migration under way": {func(o *gather.Outline) {
			o.Applied.Migration = &operv1.NetworkMigration{MTU: &operv1.MTUMigration{
				Network: &operv1.MTUMigrationValues{From: new(uint32(1400)), To: new(uint32(8900))},
			}}
		}, 8900, 9000},
		"the hosts' MTU, of which":   {func(o *gather.Outline) { o.HostMTU = nil }, 1400, 1500},
		"recorded MTU of 1450":       {func(o *gather.Outline) { o.HostMTU.Data["mtu"] = "1450" }, 1400, 1500},
		"Unmanaged":                  {func(o *gather.Outline) { o.Operator.Spec.ManagementState = operv1.Unmanaged }, 1400, 1500},
		"OpenShift 4.30.1 behaves":   {func(o *gather.Outline) { o.Version.Status.Desired.Version = "4.30.1" }, 1400, 1500},
		"the unfinished update":      {func(o *gather.Outline) { o.Version.Status.History[0].State = configv1.PartialUpdate }, 1400, 1500},
		"the state of node master-0": {func(o *gather.Outline) { o.Nodes[0].Spec.Unschedulable = true }, 1400, 1500},
		"the state of pool master":   {func(o *gather.Outline) { o.Pools[0].Status.UpdatedMachineCount-- }, 1400, 1500},
		"Selector of pool worker":    {func(o *gather.Outline) { o.Pools[1].Spec.MachineConfigSelector = nil }, 1400, 1500},
		"a gap":                      {func(o *gather.Outline) { o.Gaps = []string{"a gap"} }, 1400, 1500},
	} {
		original := outlineOf(t, sandbox.Options{})
		c.change(original)
		got, err := CopyOf(original, sandbox.Options{})
		must(t, err)
		spec := got.Cluster.OperatorConfig
		atRest := spec.Migration == nil && spec.ManagementState == operv1.Managed
		said := strings.Contains(strings.Join(got.LeftOut, "\n"), want)
		if !said || !atRest || int(config.PodMTU(spec)) != c.podMTU || got.Cluster.HostMTU != c.hostMTU {
			t.Errorf("%s: MTUs %d and %d, at rest %t, left out %q", want, config.PodMTU(spec), got.Cluster.HostMTU, atRest, got.LeftOut)
		}
	}
}

func TestACopyKeepsOnlyAnAdministratorsPause(t *testing.T) {
	original := outlineOf(t, sandbox.Options{})
	original.Pools[0].Spec.Paused, original.Pools[1].Spec.Paused = true, true
	original.Pools[0].Annotations = map[string]string{names.PausedByAnnotation: "1"}
	if c, err := CopyOf(original, sandbox.Options{}); err != nil || !slices.Equal(c.paused, []string{"worker"}) {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestACopyOfOurOperatorReportsItsVersionUnlessAnUpdateIsUnfinished(t *testing.T) {
	original := outlineOf(t, sandbox.Options{})
	original.ClusterOperator = &configv1.ClusterOperator{}
	original.ClusterOperator.Annotations = map[string]string{names.OperatorAnnotation: string(cluster.Native)}
	original.ClusterOperator.Status.Versions = []configv1.OperandVersion{{Name: "operator", Version: "4.21.3"}}
	for state, want := range map[configv1.UpdateState]string{configv1.CompletedUpdate: "4.21.3", configv1.PartialUpdate: ""} {
		original.Version.Status.History[0].State = state
		if c, err := CopyOf(original, sandbox.Options{}); err != nil || c.Operator != Native || c.ownVersion != want {
			t.Errorf("%s: got %+v, %v", state, c, err)
		}
	}
}

func TestAClusterThatCannotBeCopiedIsAnError(t *testing.T) {
	for want, change := range map[string]func(*gather.Outline){
		"at most 2000":           func(o *gather.Outline) { o.Nodes = make([]corev1.Node, maxNodes+1) },
		"is a master":            func(o *gather.Outline) { o.Nodes = o.Nodes[3:] },
		"the OpenShift version":  func(o *gather.Outline) { o.Version.Status.Desired.Version = "latest" },
		"sandbox cannot install": func(o *gather.Outline) { o.Applied.ServiceNetwork = []string{"nonsense"} },
	} {
		original := outlineOf(t, sandbox.Options{})
		change(original)
		if _, err := CopyOf(original, sandbox.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
