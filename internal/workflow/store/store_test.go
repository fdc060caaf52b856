package store

import (
	"context"
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/cnoctl/cnoctl/internal/names"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
)

func TestAReadThatOverlapsASaveIsNoOlderCopy(t *testing.T) {
	w := newWorld(t)
	var meanwhile func()
	store := NewStore(interceptor.NewClient(w.api, interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
			err := c.Get(ctx, key, obj)
			if meanwhile != nil && key.Name == names.AppliedConfigMap {
				meanwhile()
			}
			return err
		},
	}))
	writer, err := store.Open(t.Context())
	rt.Must(t, err)
	meanwhile = func() { rt.Must(t, writer.SetApplied(t.Context(), rt.Spec(1354))) }
	_, err = store.Open(t.Context())
	rt.Must(t, err)
}

func TestAnOlderCopyThatLastsIsTakenAsRestored(t *testing.T) {
	w := newWorld(t)
	backup, restored := w.open().appliedCM, false
	store := NewStore(interceptor.NewClient(w.api, interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
			if restored && key.Name == backup.Name {
				backup.DeepCopyInto(obj.(*corev1.ConfigMap))
				return nil
			}
			return c.Get(ctx, key, obj)
		},
	}))
	rt.Must(t, w.open().SetApplied(t.Context(), rt.Spec(1354)))

	noticed := store.Restored()

	// Older copies that come and go never add up to a restore.
	for range 20 {
		restored = false
		_, err := store.Open(t.Context())
		rt.Must(t, err)
		restored = true
		if _, err := store.Open(t.Context()); !errors.Is(err, ErrStale) {
			t.Fatalf("a single older copy gave %v", err)
		}
	}
	select {
	case <-noticed:
		t.Fatal("a restore was announced too soon")
	default:
	}
	var l *NetworkRecords
	err := ErrStale
	for try := 0; try < 20 && err != nil; try++ {
		l, err = store.Open(t.Context())
	}
	rt.Must(t, err)
	select {
	case <-noticed:
	default:
		t.Error("the restore was not announced")
	}
	if l.appliedCM.ResourceVersion != backup.ResourceVersion {
		t.Errorf("read version %s, want the backup's", l.appliedCM.ResourceVersion)
	}
}
