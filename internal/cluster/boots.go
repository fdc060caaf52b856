package cluster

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

// NotRebooted names the nodes that still run the boot they were in when it was first asked with this token.
func (c *Cluster) NotRebooted(ctx context.Context, token string) ([]string, error) {
	machines, err := c.Machines(ctx)
	if err != nil {
		return nil, err
	}
	boots, cm := machines.BootIDs(), bootsConfigMap()
	_, err = controllerutil.CreateOrPatch(ctx, c.Live, cm, func() error {
		if cm.Data["step"] != token {
			cm.Data = map[string]string{"step": token, "bootIDs": strings.Join(slices.Sorted(maps.Values(boots)), "\n")}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("noting the nodes' boot IDs: %w", err)
	}
	old := sets.New(strings.Split(cm.Data["bootIDs"], "\n")...)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(boots)), func(node string) bool { return !old.Has(boots[node]) }), nil
}

// ForgetBoots deletes what NotRebooted has noted.
func (c *Cluster) ForgetBoots(ctx context.Context) error {
	return client.IgnoreNotFound(c.Live.Delete(ctx, bootsConfigMap()))
}
