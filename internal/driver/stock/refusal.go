package stock

import (
	"time"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/phases"
)

// refusalWait is how long an earlier Degraded message may outlast our write, before it counts as
// stock's answer. A restarted stock waits up to 163 seconds for its Lease, and a pass takes about 27.
const refusalWait = 4 * time.Minute

// outwaitingComplaint is the progress of a step that is written, and that a live stock has yet to answer.
// The record notes when it began, which times refusalWait from the write, however long the runner was away before.
const outwaitingComplaint = "written, and the earlier complaint stands"

// specComplaint returns stock's words while it says that a spec is invalid, whichever spec that was.
func (d *Driver) specComplaint() string {
	reason := d.view.Condition(operv1.OperatorStatusTypeDegraded).Reason
	if reason != invalidOperatorConfig && reason != invalidClusterConfig {
		return ""
	}
	return d.view.DegradedMessage()
}

// refusal returns stock's own words if it has refused the spec as it now stands.
func (d *Driver) refusal(t phases.Task) string {
	complaint, w := d.specComplaint(), t.Workflow
	// Degraded outlives its cause by a whole pass.
	outwaited := w.Progress == outwaitingComplaint && t.Now.Sub(w.ProgressedAt) >= refusalWait
	if complaint == w.Standing && !outwaited {
		return ""
	}
	return complaint
}
