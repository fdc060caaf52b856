package safety_test

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/migrations"
)

const (
	newGenevePort = `{"defaultNetwork":{"ovnKubernetesConfig":{"genevePort":6082}}}`
	withMultus    = `{"disableMultiNetwork":false}`
)

// allowingGenevePort begins a plan of a kind that no code knows. Each patch is a step, and the last may change the port.
func allowingGenevePort(patches ...string) command {
	return func(ctx context.Context, s *control.Session) error {
		view, err := s.Cluster.Read(ctx)
		if err != nil {
			return err
		}
		plan := migrations.Plan{Kind: "GenevePortChange", From: config.Recorded(view.Records.Applied)}
		for _, patch := range patches {
			spec, err := specdiff.Apply(plan.Goal(), json.RawMessage(patch))
			if err != nil {
				return err
			}
			plan.Steps = append(plan.Steps, migrations.Step{Summary: "Change the spec", Spec: spec})
		}
		last := &plan.Steps[plan.Len()-1]
		last.Allows = []string{"spec.defaultNetwork.ovnKubernetesConfig.genevePort"}
		last.Actions = []migrations.Action{{Kind: migrations.DropRecord}}
		plan.Edit, err = specdiff.Patch(plan.From, plan.Goal())
		if err != nil {
			return err
		}
		next, err := view.Records.Next(plan, "admin", s.Cluster.Now())
		if err != nil {
			return err
		}
		next.Approve("")
		return view.Records.Begin(ctx, next)
	}
}

func (w *world) expectGenevePort(port uint32) {
	w.t.Helper()
	stored := readRecords(w.store)
	applied := *stored.applied.DefaultNetwork.OVNKubernetesConfig.GenevePort
	w.expect(applied == port, "port %d is applied, want %d", applied, port)
	w.expect(*stored.applied.DisableMultiNetwork, "an unsafe change that no step allows was applied")
}

func TestAStepMakesTheUnsafeChangeThatItAllows(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		for _, patches := range [][]string{{newGenevePort}, {`{"logLevel":"Debug"}`, newGenevePort}} {
			w := installed(t, m, sandbox.Options{})
			w.cnoctl(allowingGenevePort(patches...))
			w.expectGenevePort(6082)
			last := readRecords(w.store).current()
			w.expect(last.Kind == "GenevePortChange" && last.Phase == "Succeeded", "the workflow did not succeed")
			degraded := w.condition(operv1.OperatorStatusTypeDegraded)
			w.expect(degraded.Status == operv1.ConditionFalse, "the operator is degraded: %s", degraded.Message)
		}
	})
}

func TestAStepMakesNoUnsafeChangeThatItDoesNotAllow(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, sandbox.Options{})
		w.cnoctl(allowingGenevePort(`{"disableMultiNetwork":false,` + newGenevePort[1:]))
		rejected := regexp.MustCompile(`GenevePortChange .* Rejected`)
		w.expect(slices.ContainsFunc(w.story, rejected.MatchString), "the workflow was not rejected")
		w.expectGenevePort(6081)
	})
}

// Without its record the stock operator would take the user's whole spec.
func TestTheRecordIsKeptWhileSomeoneElsesUnsafeEditStands(t *testing.T) {
	w := installed(t, besideStock, sandbox.Options{})
	record := find[corev1.ConfigMap](w.store, operatorNamespace, appliedName).UID
	must(t, w.try(allowingGenevePort(newGenevePort)))
	w.editSpec(withMultus)
	w.rest()
	w.expectGenevePort(6081)
	w.expect(readRecords(w.store).current().Phase == "Rejected", "the workflow was not rejected")
	w.expect(find[corev1.ConfigMap](w.store, operatorNamespace, appliedName).UID == record, "applied-cluster was deleted")
	message := w.condition("WorkflowComplete").Message
	w.expect(strings.Contains(message, "spec.disableMultiNetwork"), "the message does not name the field: %s", message)
}
