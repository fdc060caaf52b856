package safety_test

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"testing"

	operv1 "github.com/openshift/api/operator/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
)

const serversWords = "not on this cluster"

// denials are the API server's answers to a patch that it will never store.
var denials = map[string]error{
	"webhook": apierrors.NewForbidden(schema.GroupResource{Resource: "networks"}, "cluster", errors.New(serversWords)),
	"policy":  apierrors.NewInvalid(schema.GroupKind{Kind: "Network"}, "cluster", field.ErrorList{field.Forbidden(field.NewPath("spec"), serversWords)}),
	"strict":  apierrors.NewBadRequest("unknown field: " + serversWords),
}

var expansion = edit(control.ExpandPool(netip.MustParsePrefix("10.128.0.0/13")))

// deny answers every patch of a Network's spec, dry runs too, and returns the product's other writes to pools and specs.
func (w *world) deny(answer error) *[]string {
	var writes []string
	w.fault = func(_ *process, r memory.Request, send func() error) error {
		toSpec := r.Kind.Kind == "Network" && r.Verb == "patch" && !r.Status
		if r.Writes() && (toSpec || r.Kind.Kind == "MachineConfigPool") {
			writes = append(writes, r.String())
		}
		if toSpec {
			return answer
		}
		return send()
	}
	return &writes
}

func TestAFirstStepThatIsDeniedIsRejectedWithTheServersWords(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, sandbox.Options{})
		for name, answer := range denials {
			w.fault = nil
			must(t, w.try(migrateMTU(1300)))
			sequence := w.observer.seen.current().Sequence
			w.deny(answer)
			w.rest()
			all := w.observer.seen.journal.Workflows
			ours := all[all[0].Sequence-sequence]
			w.expect(ours.Phase == "Rejected" && strings.Contains(ours.Message, serversWords), "%s: want a rejection", name)
		}
	})
}

func TestAPatchThatIsDroppedInSilenceIsRejected(t *testing.T) {
	t.Parallel()
	w := installed(t, besideStock, sandbox.Options{})
	must(t, w.try(migrateMTU(1300)))
	w.deny(nil)
	w.rest()
	w.expectPhase("Rejected")
}

func TestALaterStepThatIsDeniedIsBlockedAndGoesOnOnceAllowed(t *testing.T) {
	t.Parallel()
	// The second is the fence, which follows a step that took effect.
	for place, c := range map[string]command{"2 Rendering": migrateMTU(1300), "1 RollingOut": edit(debugLogs)} {
		w := installed(t, besideStock, sandbox.Options{})
		w.stopAt(place, c)
		w.deny(denials["policy"])
		w.rest()
		blocked := w.observer.seen.current().Blocked
		w.expect(w.lastErr == nil && blocked.Cause == "StepRefused" && strings.Contains(blocked.Message, serversWords), "want it blocked")
		w.fault = nil
		w.rest()
		w.expectPhase("Succeeded")
	}
}

func TestAbortClosesAWorkflowWhoseWriteWasNeverStored(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		begin         command
		answer        error
		place, ending string
	}{
		"a migration":            {migrateMTU(1300), denials["webhook"], "1 Rendering", "Aborted"},
		"pruned":                 {migrateMTU(1300), nil, "1 Rendering", "Aborted"},
		"a step with no return":  {expansion, denials["policy"], "1 Rendering", "Aborted"},
		"dual stack":             {dualStack, denials["strict"], "1 Rendering", "Aborted"},
		"and so is the way back": {migrateMTU(1300), denials["webhook"], "2 Rendering", "Superseded"},
	} {
		t.Run(name, func(t *testing.T) {
			w := installed(t, besideStock, sandbox.Options{})
			w.stopAt(c.place, c.begin)
			writes := w.deny(c.answer)
			must(t, w.try(abort))
			w.expectPhase(c.ending)
			w.expect(w.condition("WorkflowComplete").Reason == c.ending, "the condition is %+v", w.condition("WorkflowComplete"))
			w.rest()
			w.expect(len(*writes) == 0, "it wrote %v", *writes)
		})
	}
}

func TestAnAbortThatWouldBeDeniedIsRefusedAndPausesNothing(t *testing.T) {
	t.Parallel()
	w := installed(t, besideStock, sandbox.Options{})
	w.stopAt("1 WaitingForMachines", migrateMTU(1300))
	writes := w.deny(denials["webhook"])
	refusal, refused := errors.AsType[*control.Refused](w.try(abort))
	w.expect(refused && strings.Contains(fmt.Sprint(refusal.Details), serversWords), "want a refusal")
	w.expect(len(*writes) == 0, "it wrote %v", *writes)
}

func TestASecondAbortClosesAWayBackThatIsDenied(t *testing.T) {
	t.Parallel()
	w := installed(t, besideStock, sandbox.Options{})
	w.stopAt("1 WaitingForMachines", migrateMTU(1300))
	must(t, w.try(abort))
	w.deny(denials["webhook"])
	w.rest()
	w.cnoctl(abort)
	w.expectPhase("Superseded")
}

func TestStocksOwnLiveMigrationIsLeftAlone(t *testing.T) {
	t.Parallel()
	w := installed(t, besideStock, sandbox.Options{})
	w.HoldNode("worker-0", sandbox.StageRebooting)
	w.cnoctl(migrateMTU(1300))
	w.HoldStock(sandbox.StockBeforePass)
	w.editSpec(`{"migration":{"mode":"Live","mtu":{"network":{"to":1350}}}}`)
	w.rest()
	before := w.store.Revision()
	w.expectError(w.try(abort), "neither undoes nor finishes")
	w.expectError(w.restoring(), "neither undoes nor finishes")
	w.expect(w.store.Revision() == before && w.operatorConfig().Spec.Migration.Mode == operv1.LiveNetworkMigrationMode, "something was written")
}
