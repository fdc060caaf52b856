package sandbox_test

import (
	"strings"
	"testing"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

func (w *world) addWorkerConfig(name, ignition string, spec mcfgv1.MachineConfigSpec) {
	spec.Config = runtime.RawExtension{Raw: []byte(ignition)}
	labels := map[string]string{mcfgv1.MachineConfigRoleLabelKey: "worker"}
	must(w.t, w.Client.Create(w.ctx, &mcfgv1.MachineConfig{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}, Spec: spec}))
}

func TestRenderingRefusesWhatTheRealControllerRefuses(t *testing.T) {
	for name, c := range map[string]struct {
		ignition   string
		extensions []string
		refused    bool
	}{
		"Ignition 2":           {ignition: `{"ignition":{"version":"2.2.0"}}`},
		"a later Ignition":     {ignition: `{"ignition":{"version":"3.9.0"}}`, refused: true},
		"a relative path":      {ignition: `{"ignition":{"version":"3.2.0"},"storage":{"files":[{"path":"etc/a"}]}}`, refused: true},
		"an unknown extension": {ignition: `{"ignition":{"version":"3.2.0"}}`, extensions: []string{"ipsec", "nonesuch"}, refused: true},
	} {
		w := inMemory(t, small())
		w.addWorkerConfig("50-trial", c.ignition, mcfgv1.MachineConfigSpec{Extensions: c.extensions})
		w.settle()
		w.expect(w.poolIs("worker", mcfgv1.MachineConfigPoolRenderDegraded) == c.refused, "%s: %v", name, w.pool("worker").Status)
	}
}

func TestALaterDropInWinsAndTheDefaultKernelDoesNot(t *testing.T) {
	w := inMemory(t, small())
	for name, kernel := range map[string]string{"50-earlier": "realtime", "60-later": "default"} {
		w.addWorkerConfig(name, `{"ignition":{"version":"3.2.0"},"systemd":{"units":[{"name":"a.service","dropins":[{"name":"a.conf","contents":"# `+name+`"}]}]}}`,
			mcfgv1.MachineConfigSpec{KernelType: kernel})
	}
	w.settle()
	text, kernel := w.workerTargetText(), get[mcfgv1.MachineConfig](w, "", w.target("worker")).Spec.KernelType
	w.expect(strings.Contains(text, "60-later") && !strings.Contains(text, "50-earlier") && kernel == "realtime", "kernel %s, config %s", kernel, text)
}

func TestADegradedNodeDegradesItsPoolInOneWrite(t *testing.T) {
	w := inMemory(t, small())
	w.DegradeNode("worker-0", "disk full")
	w.until("the pool notices", func() bool { return w.poolIs("worker", mcfgv1.MachineConfigPoolNodeDegraded) })
	w.expect(w.poolIs("worker", degraded), "pool: %v", w.pool("worker").Status)
}
