package control_test

import (
	"errors"
	"strings"
	"testing"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

func TestAJSONPatchIsAppliedOnce(t *testing.T) {
	w := newWorld(t)
	w.editByHand(`{"exportNetworkFlows":{"sFlow":{"collectors":["192.0.2.1:6343"]}}}`)
	w.start(w.load([]byte("[{op: add, path: /spec/exportNetworkFlows/sFlow/collectors/-, value: '192.0.2.2:6343'}]")))
	if phase := w.finish(); phase != machine.Succeeded {
		t.Fatal(phase)
	}
	if got := w.records().Applied.ExportNetworkFlows.SFlow.Collectors; len(got) != 2 || got[1] != "192.0.2.2:6343" {
		t.Errorf("the collectors are %v", got)
	}
}

func TestAFileThatDoesNotFitTheClusterIsRefused(t *testing.T) {
	w := newWorld(t)
	for text, says := range map[string]string{
		"[{op: test, path: /spec/defaultNetwork/ovnKubernetesConfig/mtu, value: 8900}]": "does not have the value",
		"networking: {machineNetwork: [{cidr: 10.129.0.0/24}]}":                         "networking.machineNetwork[0].cidr",
	} {
		w.writesNothing(func() {
			_, err := w.Propose(w.ctx, w.load([]byte(text)))
			if _, refused := errors.AsType[*migrations.Refusal](err); !refused || !strings.Contains(err.Error(), says) {
				t.Errorf("%s: got %v", text, err)
			}
		})
	}
}

func TestDeletingAnAdditionalNetworkCountsItsPods(t *testing.T) {
	w := newWorldOf(t, &operv1.NetworkSpec{DisableNetworkDiagnostics: true})
	w.must(client.IgnoreAlreadyExists(w.store.Client().Create(w.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "default"}})))
	w.editByHand(`{"additionalNetworks":[{"name":"disks","type":"SimpleMacvlan"},{"name":"idle","type":"SimpleMacvlan"}]}`)
	const asks, has = "k8s.v1.cni.cncf.io/networks", "k8s.v1.cni.cncf.io/network-status"
	for name, annotations := range map[string]map[string]string{
		"a": {asks: "other, disks@eth1", has: `[{"name":"ovn-kubernetes"},{"name":"default/disks"}]`},
		"b": {asks: `[{"name":"disks","namespace":"default"}]`},
		"c": {has: `[{"name":"default/disks"}]`},
		"d": {asks: "elsewhere/disks"},
	} {
		w.must(w.store.Client().Create(w.ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, Annotations: annotations}}))
	}
	expect := func(parts ...string) {
		t.Helper()
		warnings := strings.Join(w.propose(w.load([]byte("additionalNetworks: [{name: video, type: SimpleMacvlan}]"))).Plan.Warnings, "\n")
		for _, part := range parts {
			if !strings.Contains(warnings, part) {
				t.Errorf("no %q in:\n%s", part, warnings)
			}
		}
	}
	expect(`"default/disks"`, "3 pods attached (default/a, default/b, default/c)", `"default/idle"`, "No pod is attached")

	w.before = func(r memory.Request) error {
		if r.Verb == "list" && strings.TrimSuffix(r.Kind.Kind, "List") == "Pod" {
			return apierrors.NewForbidden(corev1.Resource("pods"), "", errors.New("no"))
		}
		return nil
	}
	expect(`"default/disks"`, "you may not list pods")
}
