package control_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cli/ui"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
)

// expectOverview checks what status prints, and returns it.
func (w *world) expectOverview(verdict control.Verdict, words ...string) string {
	w.t.Helper()
	st, err := w.Overview(w.ctx)
	w.must(err)
	var out strings.Builder
	ui.PrintOverview(&out, st, w.clock.Now())
	text := out.String()
	if !strings.HasPrefix(text, "Status:    "+string(verdict)+" (") {
		w.t.Errorf("the status does not open with %s:\n%s", verdict, text)
	}
	for _, word := range words {
		if strings.Count(text, word) != 1 {
			w.t.Errorf("the status does not say %q once:\n%s", word, text)
		}
	}
	return text
}

func TestAHealthyStatusShowsTheNetworkWithin80Columns(t *testing.T) {
	w := newWorldOf(t, &operv1.NetworkSpec{DisableNetworkDiagnostics: true})
	for namespace, name := range map[string]string{"default": "storage", names.OVNNamespace: "default"} {
		attachment := &unstructured.Unstructured{}
		attachment.SetAPIVersion("k8s.cni.cncf.io/v1")
		attachment.SetKind("NetworkAttachmentDefinition")
		attachment.SetNamespace(namespace)
		attachment.SetName(name)
		w.must(w.store.Client().Create(w.ctx, attachment))
	}
	text := w.expectOverview(control.VerdictHealthy, "shared mode", "pods 10.128.0.0/14 (a /23 for each node)", "services 172.30.0.0/16",
		"509 of 512 IPv4 node subnets free", "additional network default/storage\n", "network pods ready")
	t.Log("\n" + text)
	for line := range strings.Lines(text) {
		if len(line) > 80 {
			t.Errorf("too wide: %s", line)
		}
	}
	w.start(gateway(true))
	w.expectOverview(control.VerdictChanging)
	w.finish()
	w.expectOverview(control.VerdictHealthy, "local mode\n")
}

func TestAChangeThatNoWorkflowMakesIsNotHealthy(t *testing.T) {
	t.Run("pods are being updated", func(t *testing.T) {
		w := newWorld(t)
		daemons, err := kube.Find[appsv1.DaemonSet](w.ctx, w.store.Client(), names.OVNNamespace, names.OVNNode)
		w.must(err)
		daemons.Status.UpdatedNumberScheduled--
		w.must(w.store.Client().Status().Update(w.ctx, daemons))
		w.expectOverview(control.VerdictChanging, "pods are being updated")
	})
	t.Run("nodes are behind", func(t *testing.T) {
		w := newWorld(t)
		for _, name := range []string{"master", "worker"} {
			pool, err := kube.Find[mcfgv1.MachineConfigPool](w.ctx, w.store.Client(), "", name)
			w.must(err)
			pool.Spec.Paused = true
			w.must(w.store.Client().Update(w.ctx, pool))
		}
		w.editByHand(`{"defaultNetwork":{"ovnKubernetesConfig":{"ipsecConfig":{"mode":"External"}}}}`)
		w.expectOverview(control.VerdictChanging, "yet to reboot")
	})
	t.Run("the records were lost before the proof", func(t *testing.T) {
		w := newWorld(t)
		w.start(mtu(1300))
		w.runUntil(func(w *store.Workflow) bool { return w.Step == 2 && w.Phase == machine.Finalizing })
		w.loseRecords()
		w.expectOverview(control.VerdictChanging, "before it was proven")
	})
}

func TestStatusShowsUnreadyPodsAndAnIdleDegradedPool(t *testing.T) {
	w := newWorld(t)
	daemons, err := kube.Find[appsv1.DaemonSet](w.ctx, w.store.Client(), names.OVNNamespace, names.OVNNode)
	w.must(err)
	daemons.Status.NumberAvailable--
	w.must(w.store.Client().Status().Update(w.ctx, daemons))
	w.expectOverview(control.VerdictWarning, "openshift-ovn-kubernetes/ovnkube-node 2/3")

	pool, err := kube.Find[mcfgv1.MachineConfigPool](w.ctx, w.store.Client(), "", "worker")
	w.must(err)
	pool.Status.Conditions = []mcfgv1.MachineConfigPoolCondition{
		{Type: mcfgv1.MachineConfigPoolRenderDegraded, Status: corev1.ConditionTrue, Message: "bad ignition"},
	}
	w.must(w.store.Client().Status().Update(w.ctx, pool))
	t.Log("\n" + w.expectOverview(control.VerdictDegraded, "pool worker cannot be rendered: bad ignition", "oc describe machineconfigpool worker"))
	if !control.NeedsPerson(w.present()) {
		t.Error("the end of a watch would not fail on a degraded pool")
	}
}

func TestStatusSaysWhatItCouldNotRead(t *testing.T) {
	w := newWorld(t)
	forbidden := apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no"))
	for _, c := range []struct {
		kind   string
		answer error
		want   string
	}{
		{"NetworkAttachmentDefinition", forbidden, "you may not list network-attachment-definitions"},
		{"Deployment", errors.New("broken"), "the network's pods: listing Deployments: broken"},
		{"NetworkAddonsConfig", forbidden, "the add-ons: you lack the permission"},
	} {
		w.before = func(r memory.Request) error {
			if r.Kind.Kind == c.kind {
				return c.answer
			}
			return nil
		}
		w.expectOverview(control.VerdictUnknown, c.want, "MTU 1400")
	}
}

func TestAFollowersReadingListsNoWorkloadsAndStatusListsNoPods(t *testing.T) {
	w := newWorld(t)
	w.start(mtu(1300))
	w.pass()
	var listed []string
	w.before = func(r memory.Request) error {
		if r.Verb == "list" {
			listed = append(listed, r.Kind.Kind)
		}
		return nil
	}
	w.present()
	for _, kind := range []string{"DaemonSet", "Deployment", "NetworkAttachmentDefinition"} {
		if slices.Contains(listed, kind) {
			t.Errorf("a follower lists each %s", kind)
		}
	}
	w.expectOverview(control.VerdictChanging)
	if !slices.Contains(listed, "DaemonSet") || slices.Contains(listed, "Pod") {
		t.Errorf("status lists %q", listed)
	}
}
