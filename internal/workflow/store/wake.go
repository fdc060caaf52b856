package store

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/names"
)

const wakeAnnotation = "cnoctl.io/wake"

// WakeStock writes a note on the journal's ConfigMap, unless it is there already.
// Any such write starts a pass of the stock operator.
func (r *NetworkRecords) WakeStock(ctx context.Context, note string) error {
	if r.journalCM != nil && r.journalCM.Annotations[wakeAnnotation] == note {
		return nil
	}
	cm, err := r.store.put(ctx, names.JournalConfigMap, r.journalCM, func(cm *corev1.ConfigMap) {
		metav1.SetMetaDataAnnotation(&cm.ObjectMeta, wakeAnnotation, note)
	})
	if err == nil {
		r.journalCM = cm
	}
	return err
}
