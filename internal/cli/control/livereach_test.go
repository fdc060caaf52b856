package control_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
)

// create stores an object that is given as YAML, with its status.
func (w *world) create(text string) *unstructured.Unstructured {
	w.t.Helper()
	object := &unstructured.Unstructured{}
	w.must(yaml.Unmarshal([]byte(text), object))
	status := object.Object["status"]
	w.must(w.store.Client().Create(w.ctx, object))
	if status != nil {
		object.Object["status"] = status
		w.must(w.store.Client().Status().Update(w.ctx, object))
	}
	return object
}

func virtualMachine(binding, phase string) string {
	return fmt.Sprintf(`{apiVersion: kubevirt.io/v1, kind: VirtualMachineInstance, metadata: {namespace: default, name: vm},
		spec: {networks: [{name: lan, multus: {networkName: lan}}, {name: main, pod: {}}],
		domain: {devices: {interfaces: [{name: lan, bridge: {}}, {name: main, %s: {}}]}}}, status: {phase: %s}}`, binding, phase)
}

func podOfClass(handler, phase string) []string {
	return []string{
		`{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: safe}, handler: ` + handler + `}`,
		`{apiVersion: v1, kind: Pod, metadata: {namespace: default, name: job}, spec: {runtimeClassName: safe}, status: {phase: ` + phase + `}}`,
	}
}

func definedNetwork(spec string) []string {
	return []string{`{apiVersion: k8s.ovn.org/v1, kind: UserDefinedNetwork, metadata: {namespace: default, name: blue}, spec: {` + spec + `}}`}
}

func attachment(config string) []string {
	return []string{`{apiVersion: k8s.cni.cncf.io/v1, kind: NetworkAttachmentDefinition, metadata: {namespace: default, name: side},
		spec: {config: '` + config + `'}}`}
}

// verdictOn says whether a live change is refused over something, warns of it, or passes it by in silence.
func (w *world) verdictOn(name string, to uint32) string {
	w.t.Helper()
	change := liveMTU(to)
	change.HostMTU = 1600
	switch p := w.propose(change); {
	case p.Obstacles != nil:
		w.expectRefusal(p.Obstacles, name)
		return "refused"
	case strings.Contains(strings.Join(p.Plan.Warnings, "\n"), name):
		return "warned"
	}
	return "silent"
}

func TestALiveChangeIsRefusedWhereItWouldLosePackets(t *testing.T) {
	const overlay = `"type":"ovn-k8s-cni-overlay"`
	for name, c := range map[string]struct {
		objects    []string
		stage      func(*world)
		named      string
		fall, rise string
	}{
		"a bridged guest":     {[]string{virtualMachine("bridge", "Running")}, nil, "default/vm", "refused", "refused"},
		"a binding plugin":    {[]string{virtualMachine("binding", "Running")}, nil, "default/vm", "refused", "refused"},
		"a masqueraded guest": {[]string{virtualMachine("masquerade", "Running")}, nil, "default/vm", "warned", "warned"},
		"a guest that is off": {[]string{virtualMachine("bridge", "Succeeded")}, nil, "default/vm", "silent", "silent"},
		"a Kata pod":          {podOfClass("kata-qemu", "Running"), nil, "default/job", "refused", "refused"},
		"a finished one":      {podOfClass("kata", "Succeeded"), nil, "default/job", "silent", "silent"},
		"another runtime":     {podOfClass("crun", "Running"), nil, "default/job", "silent", "silent"},

		"a network with no MTU": {definedNetwork(`topology: Layer2, layer2: {role: Secondary}`), nil, "default/blue", "refused", "refused"},
		"a switched network":    {definedNetwork(`topology: Layer2, layer2: {role: Secondary, mtu: 1280}`), nil, "blue at 1280", "warned", "warned"},
		"a primary network":     {definedNetwork(`topology: Layer2, layer2: {role: Primary, mtu: 1280}`), nil, "blue at 1280", "refused", "refused"},
		"a routed network":      {definedNetwork(`topology: Layer3, layer3: {role: Secondary, mtu: 1300}`), nil, "blue at 1300", "warned", "refused"},

		"a localnet":          {attachment(`{` + overlay + `,"topology":"localnet"}`), nil, "default/side", "refused", "refused"},
		"a list of plugins":   {attachment(`{"plugins":[{` + overlay + `,"topology":"layer2"}]}`), nil, "default/side", "refused", "refused"},
		"its own MTU":         {attachment(`{` + overlay + `,"topology":"localnet","mtu":1500}`), nil, "side at 1500", "warned", "warned"},
		"the default network": {attachment(`{` + overlay + `,"name":"ovn-kubernetes"}`), nil, "default/side", "silent", "silent"},
		"another plugin":      {attachment(`{"type":"macvlan"}`), nil, "default/side", "silent", "silent"},
		"no JSON":             {attachment(`{`), nil, "default/side", "silent", "silent"},

		"Windows": {nil, func(w *world) { w.must(w.sandbox.AddNode(w.ctx, "win-0", sandbox.NodeOptions{Windows: true})) },
			"win-0", "warned", "refused"},
		"a DPU": {nil, func(w *world) {
			w.patch(&corev1.Node{}, "worker-0", `{"metadata":{"labels":{"network.operator.openshift.io/dpu-host":""}}}`)
		}, "worker-0", "refused", "refused"},
		"a node that is down": {nil, func(w *world) { w.must(w.sandbox.SetNotReady(w.ctx, "worker-0")) }, "worker-0", "refused", "refused"},
		"a paused pool": {nil, func(w *world) { w.patch(&mcfgv1.MachineConfigPool{}, "worker", `{"spec":{"paused":true}}`) },
			"pool worker is paused", "refused", "refused"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			for _, object := range c.objects {
				w.create(object)
			}
			if c.stage != nil {
				c.stage(w)
			}
			if fall, rise := w.verdictOn(c.named, 1300), w.verdictOn(c.named, 1500); fall != c.fall || rise != c.rise {
				t.Errorf("a fall is %s and a rise %s, want %s and %s", fall, rise, c.fall, c.rise)
			}
			if offered := w.IfLive(w.ctx, w.propose(mtu(1300))) != nil; offered == (c.fall == "refused") {
				t.Errorf("the ordinary plan offers --live: %t", offered)
			}
		})
	}
}

func TestWhatOnlyHoldsUpADrainDoesNotHoldUpALiveChange(t *testing.T) {
	w := newWorld(t)
	w.must(w.sandbox.Cordon(w.ctx, "worker-0"))
	w.simulate()
	ordinary := w.propose(mtu(1300))
	w.expectRefusal(ordinary.Obstacles, "cordoned")
	if w.IfLive(w.ctx, ordinary) == nil {
		t.Error("--live is not offered")
	}
	w.before = func(r memory.Request) error {
		if r.Kind.Group == "policy" {
			t.Error("the disruption budgets are read")
		}
		return nil
	}
	w.start(liveMTU(1300))
	w.expectLiveFallTo1300()
}

func TestALiveChangeIsRefusedIfGuestsCannotBeSeen(t *testing.T) {
	w := newWorld(t)
	w.before = func(r memory.Request) error {
		if r.Kind.Group == "kubevirt.io" {
			return apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no"))
		}
		return nil
	}
	w.expectRefusal(w.propose(liveMTU(1300)).Obstacles, "listing virtualmachineinstances.kubevirt.io is forbidden")
	if ordinary := w.propose(mtu(1300)); ordinary.Obstacles != nil || w.IfLive(w.ctx, ordinary) != nil {
		t.Error("the ordinary way is refused too, or offers --live")
	}
}

func TestAGuestThatStartsAfterThePlanHoldsTheFirstStep(t *testing.T) {
	w := newWorld(t)
	w.start(liveMTU(1300))
	guest := w.create(virtualMachine("bridge", "Running"))
	w.runUntil(func(w *store.Workflow) bool { return w.Blocked != nil })
	if held := w.workflow(); held.Blocked.Cause != names.CauseGuests || held.Step != 1 || held.Phase != machine.Validating {
		t.Errorf("at step %d, %s: %+v", held.Step, held.Phase, held.Blocked)
	}
	w.must(w.store.Client().Delete(w.ctx, guest))
	w.expectLiveFallTo1300()
}
