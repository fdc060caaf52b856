package machines

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/cnoctl/cnoctl/internal/names"
)

// The boot IDs grow with the cluster, so they are kept apart from the workflow's record.
func bootsConfigMap() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: names.Namespace, Name: names.BootsConfigMap}}
}

// NoteBoots notes the boot that each node is in just now, in place of any earlier note.
func (c Client) NoteBoots(ctx context.Context, token string) error {
	machines, err := c.FreshMachines(ctx)
	if err != nil {
		return err
	}
	cm := bootsConfigMap()
	return c.writeBoots(ctx, cm, func() { cm.Data = bootsData(token, machines.BootIDs()) })
}

func bootsData(token string, boots map[string]string) map[string]string {
	return map[string]string{"step": token, "bootIDs": strings.Join(slices.Sorted(maps.Values(boots)), "\n")}
}

func (c Client) writeBoots(ctx context.Context, cm *corev1.ConfigMap, change func()) error {
	_, err := controllerutil.CreateOrPatch(ctx, c.Live, cm, func() error {
		change()
		return nil
	})
	if err != nil {
		return fmt.Errorf("noting the nodes' boot IDs: %w", err)
	}
	return nil
}

// NotRebooted names the nodes that still run the boot that was noted with this token. Without such a note, it makes one.
func (c Client) NotRebooted(ctx context.Context, token string) ([]string, error) {
	machines, err := c.Machines(ctx)
	if err != nil {
		return nil, err
	}
	boots, cm := machines.BootIDs(), bootsConfigMap()
	err = c.writeBoots(ctx, cm, func() {
		if cm.Data["step"] != token {
			cm.Data = bootsData(token, boots)
		}
	})
	if err != nil {
		return nil, err
	}
	old := sets.New(strings.Split(cm.Data["bootIDs"], "\n")...)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(boots)), func(node string) bool { return !old.Has(boots[node]) }), nil
}

// ForgetBoots deletes the note.
func (c Client) ForgetBoots(ctx context.Context) error {
	return client.IgnoreNotFound(c.Live.Delete(ctx, bootsConfigMap()))
}
