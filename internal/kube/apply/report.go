package apply

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cnoctl/cnoctl/internal/kube/workload"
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
