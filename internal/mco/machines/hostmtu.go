package machines

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/migrations"
)

const (
	// SetByAnnotation on ConfigMap mtu names the workflow that set the figure.
	SetByAnnotation = "cnoctl.io/set-by"
	// readingAnnotation holds a readingNote as JSON.
	readingAnnotation = "cnoctl.io/reading"
)

// readingNote is what a workflow knows of the figure in ConfigMap mtu. It lapses if someone changes the figure.
type readingNote struct {
	Figure   uint32    `json:"figure"`
	Workflow string    `json:"workflow"`
	At       time.Time `json:"at,omitzero"`
	// ChangedTo is set if the workflow gave the hosts another MTU, which nothing has measured.
	// Otherwise it measured the figure.
	ChangedTo uint32 `json:"changedTo,omitempty"`
}

func (n readingNote) annotate(cm *corev1.ConfigMap) error {
	text, err := json.Marshal(n)
	metav1.SetMetaDataAnnotation(&cm.ObjectMeta, readingAnnotation, string(text))
	return err
}

// figureIn is 0 for a garbled reading.
func figureIn(cm *corev1.ConfigMap) uint32 {
	figure, err := strconv.ParseUint(strings.TrimSpace(cm.Data[names.HostMTUKey]), 10, 17)
	if err != nil {
		return 0
	}
	return uint32(figure)
}

func noteOn(cm *corev1.ConfigMap) (note readingNote, holds bool) {
	err := json.Unmarshal([]byte(cm.Annotations[readingAnnotation]), &note)
	return note, err == nil && note.Figure == figureIn(cm)
}

// HostMTUIn returns the reading in ConfigMap mtu. The prober measures only to create the ConfigMap, so
// unless a workflow has measured since, the reading is as old as that, whoever has edited it.
func HostMTUIn(cm *corev1.ConfigMap) migrations.HostMTU {
	if figureIn(cm) == 0 {
		return migrations.HostMTU{}
	}
	where := fmt.Sprintf("ConfigMap %s/%s, ", cm.Namespace, cm.Name)
	reading := migrations.HostMTU{Value: figureIn(cm), Source: where + "probed on one node", ReadAt: cm.CreationTimestamp.UTC()}
	note, noted := noteOn(cm)
	switch {
	case noted && note.ChangedTo != 0:
		source := "workflow " + note.Workflow + ", which did not measure it"
		return migrations.HostMTU{Value: note.ChangedTo, Source: source, Unmeasured: true}
	case noted:
		reading.Source, reading.ReadAt = where+"measured on every node by workflow "+note.Workflow, note.At.UTC()
	case cm.Annotations[SetByAnnotation] != "":
		reading.Source = where + "set by workflow " + cm.Annotations[SetByAnnotation]
	}
	return reading
}

// RecordHostMTU replaces the probed figure, which nothing else ever refreshes, by one measured on every node.
func (c Client) RecordHostMTU(ctx context.Context, mtu uint32, workflow string, at time.Time) error {
	cm := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: names.Namespace, Name: names.HostMTUConfigMap}}
	_, err := controllerutil.CreateOrPatch(ctx, c.Live, cm, func() error {
		// A runner that died before it saved the proof has said all this already.
		if last, noted := noteOn(cm); noted && last.Workflow == workflow && last.Figure == mtu && last.ChangedTo == 0 {
			return nil
		}
		cm.Data = map[string]string{names.HostMTUKey: strconv.Itoa(int(mtu))}
		metav1.SetMetaDataAnnotation(&cm.ObjectMeta, SetByAnnotation, workflow)
		return readingNote{Figure: mtu, Workflow: workflow, At: at.UTC().Truncate(time.Second)}.annotate(cm)
	})
	return err
}

// OutdateHostMTU notes that a workflow has changed the hosts' MTU since the reading. The figure stays as it was measured.
func (c Client) OutdateHostMTU(ctx context.Context, changedTo uint32, workflow string) error {
	cm, err := kube.Find[corev1.ConfigMap](ctx, c.Live, names.Namespace, names.HostMTUConfigMap)
	if cm == nil {
		return err
	}
	if last, noted := noteOn(cm); noted && last.Workflow == workflow {
		return nil
	}
	patch := client.MergeFrom(cm.DeepCopy())
	if err := (readingNote{Figure: figureIn(cm), Workflow: workflow, ChangedTo: changedTo}).annotate(cm); err != nil {
		return err
	}
	return c.Live.Patch(ctx, cm, patch)
}
