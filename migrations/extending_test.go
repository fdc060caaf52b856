package migrations

import (
	"slices"
	"strings"
	"testing"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
)

// This planner is the example in docs/development/contributing.md. The product does not have it.

const genevePortChange Kind = "GenevePortChange"

const genevePortField = "spec.defaultNetwork.ovnKubernetesConfig.genevePort"

func changeGenevePort(r *route) error {
	from, to, both := r.ovnConfigs()
	if !both || *from.GenevePort == *to.GenevePort {
		return nil
	}
	spec := r.current()
	spec.DefaultNetwork.OVNKubernetesConfig.GenevePort = to.GenevePort
	r.needApproval("nodes on port %d cannot reach nodes on port %d", *from.GenevePort, *to.GenevePort)
	r.add(genevePortChange, Step{
		Summary: "Move the tunnels to the new port",
		Spec:    spec,
		Allows:  []string{genevePortField},
		Actions: []Action{{Kind: DropRecord}},
	})
	return nil
}

// orderWithGenevePort has the new planner just before the closing update and the merging of rounds.
func orderWithGenevePort() []planner {
	order := changes()
	return slices.Insert(order, len(order)-2, changeGenevePort)
}

func otherPort(s *operv1.NetworkSpec) {
	s.DefaultNetwork.OVNKubernetesConfig.GenevePort = new(uint32(6082))
}
func noMultus(s *operv1.NetworkSpec) { s.DisableMultiNetwork = new(true) }

func TestOnePlannerAndOneLineOfOrderMakeAnUnsafeChange(t *testing.T) {
	for name, c := range map[string]struct {
		desired *operv1.NetworkSpec
		steps   int
		reason  string
	}{
		"alone":              {ovn(1400, disabled, otherPort), 1, "port 6082"},
		"with a safe change": {ovn(1400, disabled, otherPort, debug), 2, "port 6082"},
		"with new pools":     {ovn(1400, disabled, otherPort, dualStack), 2, "port 6082"},
		"with a new MTU":     {ovn(1300, disabled, otherPort), 3, "from 1400 to 1300"},
	} {
		t.Run(name, func(t *testing.T) {
			req := request(ovn(1400, disabled), c.desired)
			if _, err := For(req); !refused(err) || !strings.Contains(err.Error(), genevePortField) {
				t.Errorf("without the planner: got %v, want the port refused", err)
			}
			plan, err := planInOrder(orderWithGenevePort(), req)
			if err != nil {
				t.Fatal(err)
			}
			if plan.Len() != c.steps || !config.Equivalent(plan.Goal(), c.desired) {
				t.Errorf("got %s, want %d steps to the desired spec", outline(plan), c.steps)
			}
			if !plan.NeedsApproval || !strings.Contains(plan.ApprovalReason, c.reason) {
				t.Errorf("the reason for approval is %q, want %q in it", plan.ApprovalReason, c.reason)
			}
			for i, step := range plan.Steps {
				result := config.Judge(step.Spec, plan.SpecAfter(i), req.Facts.cluster()).Allowing(step.Allows)
				if result.Verdict != config.OK {
					t.Errorf("step %d would not pass Validating: %v", i+1, result.Errors)
				}
				if step.Takes(DropRecord) && step.NoReturn == "" {
					t.Errorf("step %d deletes the record, and can be aborted", i+1)
				}
			}
		})
	}
}

func TestANewPlannerLetsNoOtherUnsafeChangeThrough(t *testing.T) {
	for _, desired := range []*operv1.NetworkSpec{
		ovn(1400, disabled, otherPort, noMultus),
		ovn(1400, disabled, otherPort, noMultus, dualStack),
	} {
		_, err := planInOrder(orderWithGenevePort(), request(ovn(1400, disabled), desired))
		if !refused(err) || !strings.Contains(err.Error(), "spec.disableMultiNetwork") {
			t.Errorf("got %v, want spec.disableMultiNetwork refused", err)
		}
	}
}
