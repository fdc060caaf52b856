package workflow

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/status"
)

// Announcer makes each move known: by a log line, the metrics and an Event.
type Announcer struct {
	Cluster *cluster.Cluster
	// Metrics may be nil.
	Metrics *status.Metrics
	// Namespace and ConfigMap name the record that the Events are about.
	Namespace, ConfigMap string
}

// Announce tells of a workflow's latest move. An Event is a courtesy, so a failure to record one is only logged.
func (a Announcer) Announce(ctx context.Context, w *store.Workflow) {
	log.FromContext(ctx).Info("workflow moved", "id", w.ID, "kind", w.Kind, "step", w.Step, "phase", w.Phase, "message", w.Message)
	if a.Metrics != nil {
		a.Metrics.Moved(w)
	}
	for i, e := range status.Events(w) {
		a.record(ctx, w, strconv.Itoa(i), e)
	}
}

// AnnounceMark tells of a block or a hold that a workflow has just met.
func (a Announcer) AnnounceMark(ctx context.Context, w *store.Workflow, mark machine.Mark) {
	log.FromContext(ctx).Info("workflow held", "id", w.ID, "step", w.Step, "cause", mark.Cause, "message", mark.Message)
	a.record(ctx, w, strings.ToLower(mark.Cause), status.MarkEvent(w, mark))
}

// record names an Event by the revision of the record, so that two runners make one.
func (a Announcer) record(ctx context.Context, w *store.Workflow, suffix string, e status.Event) {
	now := metav1.NewTime(a.Cluster.Now())
	event := &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: a.Namespace, Name: fmt.Sprintf("workflow-%s.%04d.%s", w.ID, w.Revision, suffix)},
		// An event about a cluster-scoped object could not be kept in this namespace.
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "ConfigMap", Namespace: a.Namespace, Name: a.ConfigMap},
		Source:         corev1.EventSource{Component: names.FieldManager},
		Type:           e.Type, Reason: e.Reason, Message: e.Message,
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}
	if err := a.Cluster.Live.Create(ctx, event); client.IgnoreAlreadyExists(err) != nil {
		log.FromContext(ctx).Error(err, "recording an event")
	}
}

// NetworkAnnouncer returns the Announcer of the network's workflows. Metrics may be nil.
func NetworkAnnouncer(c *cluster.Cluster, metrics *status.Metrics) Announcer {
	return Announcer{Cluster: c, Metrics: metrics, Namespace: names.Namespace, ConfigMap: names.AppliedConfigMap}
}
