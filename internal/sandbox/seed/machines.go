package seed

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/mco"
	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

const rolePrefix = "node-role.kubernetes.io/"

// Node returns a Ready node with the given roles and no MCO annotations.
func Node(name, os string, now time.Time, roles ...string) *corev1.Node {
	node := &corev1.Node{ObjectMeta: named(name)}
	node.Labels = map[string]string{corev1.LabelHostname: name, corev1.LabelOSStable: os, corev1.LabelArchStable: "amd64"}
	for _, role := range roles {
		node.Labels[rolePrefix+role] = ""
	}
	node.Status.NodeInfo = corev1.NodeSystemInfo{OperatingSystem: os, Architecture: "amd64", BootID: "00000000-0000-4000-8000-000000000000"}
	sim.SetUp(node, true, now)
	return node
}

// Address returns the InternalIP of a cluster's nth node, counting from zero.
func Address(n int) []corev1.NodeAddress {
	return []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: fmt.Sprintf("10.0.%d.%d", n/250, n%250+1)}}
}

func nodesOf(spec Spec, now time.Time) []*corev1.Node {
	if spec.Layout != nil {
		return spec.Layout.nodes(now)
	}
	var nodes []*corev1.Node
	add := func(count int, roles ...string) {
		for i := range count {
			nodes = append(nodes, Node(fmt.Sprintf("%s-%d", roles[0], i), "linux", now, roles...))
		}
	}
	if spec.Workers == 0 {
		add(spec.Masters, "master", "control-plane", "worker")
	} else {
		add(spec.Masters, "master", "control-plane")
	}
	if spec.Templates.Arbiter {
		add(1, "arbiter")
	}
	add(spec.Workers, "worker")
	for _, pool := range slices.Sorted(maps.Keys(spec.Pools)) {
		add(spec.Pools[pool], pool, "worker")
	}
	for i, node := range nodes {
		node.Status.Addresses = Address(i)
	}
	return nodes
}

// Pool returns the pool of a role. A custom pool takes the worker configs too, as is usual.
func Pool(role string) *mcfgv1.MachineConfigPool {
	configs := &metav1.LabelSelector{MatchLabels: map[string]string{mcfgv1.MachineConfigRoleLabelKey: role}}
	if role != "master" && role != "worker" && role != "arbiter" {
		configs = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: mcfgv1.MachineConfigRoleLabelKey, Operator: metav1.LabelSelectorOpIn, Values: []string{"worker", role}},
		}}
	}
	return &mcfgv1.MachineConfigPool{
		ObjectMeta: metav1.ObjectMeta{Name: role, Labels: map[string]string{mcfgv1.KubeletConfigRoleLabelPrefix + role: ""}},
		Spec: mcfgv1.MachineConfigPoolSpec{
			MachineConfigSelector: configs,
			NodeSelector:          &metav1.LabelSelector{MatchLabels: map[string]string{rolePrefix + role: ""}},
		},
	}
}

func mcoObjects(spec Spec, now time.Time) []client.Object {
	// The installer sets the network type, so that installing reboots nothing.
	config := &mcfgv1.ControllerConfig{ObjectMeta: named(mco.ControllerConfigName), Spec: mcfgv1.ControllerConfigSpec{
		NetworkType: spec.ClusterConfig.NetworkType, IPFamilies: mcfgv1.IPFamiliesIPv4,
		Images: map[string]string{}, KubeAPIServerServingCAData: []byte("none"), RootCAData: []byte("none"),
	}}
	objects := []client.Object{
		config,
		&configv1.ClusterOperator{ObjectMeta: named("machine-config"), Status: configv1.ClusterOperatorStatus{
			Conditions: append(healthy(now), condition(configv1.OperatorDegraded, configv1.ConditionFalse, now)),
			Versions:   []configv1.OperandVersion{{Name: "operator", Version: spec.Version}},
		}},
	}
	if spec.RealControllers {
		objects = append(objects, equipForRealControllers(config, spec)...)
	}
	for _, pool := range poolsOf(spec) {
		objects = append(objects, pool)
	}
	return objects
}

func poolsOf(spec Spec) []*mcfgv1.MachineConfigPool {
	if spec.Layout != nil {
		return spec.Layout.pools()
	}
	pools := []*mcfgv1.MachineConfigPool{Pool("master"), Pool("worker")}
	if spec.Templates.Arbiter {
		pools = append(pools, Pool("arbiter"))
	}
	for pool := range spec.Pools {
		pools = append(pools, Pool(pool))
	}
	return pools
}

// machines runs the simulated controllers with no delays, and creates the nodes
// on what they rendered.
func machines(ctx context.Context, c client.Client, clk clock.PassiveClock, spec Spec, nodes []*corev1.Node) error {
	if err := createAll(ctx, c, mcoObjects(spec, clk.Now())); err != nil {
		return err
	}
	env := sim.Env{Client: c, Clock: clk, Board: sim.NewBoard()}
	template := mco.Template(env, spec.Templates)
	for _, loop := range []*sim.Loop{mco.Operator(env), template, template, mco.Render(env)} {
		if _, err := loop.Step(ctx); err != nil {
			return fmt.Errorf("%s: %w", loop.Hop, err)
		}
	}
	pools, err := mco.Pools(ctx, c)
	if err != nil {
		return err
	}
	for _, node := range nodes {
		if !sim.IsWindows(node) {
			node.Annotations = mco.SettledOn(mco.FirstConfig(pools, node, false))
		}
	}
	if err := createAll(ctx, c, nodes); err != nil {
		return err
	}
	_, err = mco.NodeController(env).Step(ctx)
	return err
}
