package apply

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cnoctl/cnoctl/internal/kube/workload"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
)

// Report is how the operands stand after an apply.
type Report struct {
	Objects   []*unstructured.Unstructured
	Workloads []workload.State
	// Failure names the critical objects that could not be applied.
	Failure error
	// Broken names the non-critical ones, which hold nothing else up.
	Broken error
	// Misfits are the stored objects that a CRD's new schema would refuse or prune. They hold nothing up.
	Misfits []Misfit
	// Early is set while the API server does not yet serve a kind whose CRD has only just been created.
	Early bool
	// Behind is set while a workload is held back, so that the release is not yet the one that runs.
	Behind bool
	// Stuck names the pod that keeps a critical workload from rolling out.
	Stuck *machine.Mark
}

// Lagging returns the workloads that fail a test.
func (r *Report) Lagging(test func(workload.State) bool) []workload.State {
	return slices.DeleteFunc(slices.Clone(r.Workloads), test)
}

// Healthy reports whether everything is applied and every critical workload is rolled out.
func (r *Report) Healthy() bool {
	return r.Failure == nil && !r.Early && len(r.Lagging(workload.State.Healthy)) == 0
}

// Failed is the cause of a block while an operand cannot be applied.
const Failed = "ApplyOperatorConfig"

// FailureMark describes a failed apply.
func FailureMark(failure error) *machine.Mark {
	return &machine.Mark{
		Cause:   Failed,
		Message: "cannot apply " + failure.Error(),
		Next:    "remove the cause; the operator tries again by itself",
	}
}

// Misfit is an object that was stored before its kind had a schema, and does not fit it.
type Misfit struct {
	Ref
	Faults []string
}

// MisfitMark names the first few misfits, or is nil if there are none.
func (r *Report) MisfitMark() *machine.Mark {
	if len(r.Misfits) == 0 {
		return nil
	}
	described := make([]string, len(r.Misfits))
	for i, misfit := range r.Misfits {
		described[i] = fmt.Sprintf("%s (%.300s)", misfit.Ref, names.Few(misfit.Faults))
	}
	return &machine.Mark{
		Cause:   names.CauseInvalidStoredObjects,
		Message: "objects that were stored before their kind had a schema do not fit it, and may not work: " + names.Few(described),
		Next:    "correct or delete them; they are kept as they are, and the operator looks again within a few minutes",
	}
}
