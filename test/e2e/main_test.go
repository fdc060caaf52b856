// Package e2e_test runs the operator and cnoctl against a real API server.
package e2e_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

const (
	exitDone     = 0
	exitFailure  = 1
	exitUsage    = 2
	exitRefused  = 3
	exitUnderWay = 4
)

var suite h.Suite

func TestMain(m *testing.M) { suite.Main(m) }

func migrate(to int, flags ...string) []string {
	return append([]string{"migrate", "mtu", "--to", strconv.Itoa(to)}, flags...)
}

// migration is the operator config's spec.migration, as the runbook writes it.
func migration(from, to, machine int) string {
	return fmt.Sprintf(`{"migration":{"mtu":{"network":{"from":%d,"to":%d},"machine":{"to":%d}}}}`, from, to, machine)
}

// expectOrder checks that the named writes each happened, first in this order.
func expectOrder(t *testing.T, writes []h.Write, steps ...namedWrite) {
	t.Helper()
	last := -1
	for i, step := range steps {
		at := slices.IndexFunc(writes, step.is)
		if at < 0 {
			t.Fatalf("never written: %s", step.name)
		}
		if at <= last {
			t.Errorf("%s came before %s", step.name, steps[i-1].name)
		}
		last = at
	}
}

type namedWrite struct {
	name string
	is   func(h.Write) bool
}

func deletionOf(ending string) namedWrite {
	return namedWrite{"the deletion of " + ending, func(w h.Write) bool { return w.Verb == "DELETE" && w.To(ending) }}
}

// expectNothingApplied checks that the product wrote nothing but reports: status, events and the workflow's record.
func expectNothingApplied(t *testing.T, writes []h.Write) {
	t.Helper()
	for _, w := range writes {
		_, record := w.Stored()
		report := strings.HasSuffix(w.Path, "/status") || strings.HasSuffix(w.Path, "/events") || record
		merge := w.To("operator.openshift.io/v1/networks/cluster")
		if w.Took() && !report && !merge {
			t.Errorf("applied: %s", w)
		}
	}
}

// outcomes lists the journal as "Kind Phase", newest first.
func outcomes(w *h.World) (list []string) {
	for _, workflow := range w.Journal() {
		list = append(list, workflow.Kind+" "+workflow.Phase)
	}
	return list
}

func withOVN(ovn operv1.OVNKubernetesConfig) *operv1.NetworkSpec {
	return &operv1.NetworkSpec{DefaultNetwork: operv1.DefaultNetworkDefinition{Type: operv1.NetworkTypeOVNKubernetes, OVNKubernetesConfig: &ovn}}
}

func withMultus() h.Options {
	return h.Options{Cluster: sandbox.Options{OperatorConfig: &operv1.NetworkSpec{DisableMultiNetwork: new(false)}}}
}

func withMTU(mtu uint32) *operv1.NetworkSpec { return withOVN(operv1.OVNKubernetesConfig{MTU: &mtu}) }

// awaitRejection waits until an edit with this value is Rejected and the operator is Degraded over it.
func awaitRejection(w *h.World, value string) (rejected h.Workflow) {
	w.Eventually("the edit to "+value+" is rejected", func() bool {
		rejected = w.Checkpoint()
		degraded := w.Condition("Degraded")
		return rejected.Phase == "Rejected" && strings.Contains(rejected.Message, value) &&
			degraded.Status == "True" && strings.Contains(degraded.Message, value)
	})
	return rejected
}

// editRecord changes one key of applied-cluster as raw JSON, as another release would have written it.
func editRecord(t *testing.T, w *h.World, key string, edit func(map[string]any)) {
	cm := w.AppliedConfigMap()
	record := h.Decode[map[string]any](t, cm.Data[key])
	edit(record)
	w.Edit(cm, func() { cm.Data[key] = w.JSON(record) })
}
