// Package controllertest runs a controller over an in-memory API client.
package controllertest

import (
	"context"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	checkv1 "github.com/openshift/api/operatorcontrolplane/v1alpha1"
	certv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/operator/controllers"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
)

// Bench is a client that counts its writes, and a clock that stands until Time is set.
type Bench struct {
	client.WithWatch
	Time   time.Time
	Writes int
	t      *testing.T
}

// New returns a Bench that holds the objects.
func New(t *testing.T, objects ...client.Object) *Bench {
	b, scheme := &Bench{Time: rt.Now(), t: t}, kube.Scheme()
	rt.Must(t, checkv1.Install(scheme))
	base := fake.NewClientBuilder().WithScheme(scheme).WithObjects(objects...).
		WithStatusSubresource(&configv1.Proxy{}, &checkv1.PodNetworkConnectivityCheck{}).
		WithIndex(&certv1.CertificateSigningRequest{}, "spec.signerName", func(obj client.Object) []string {
			return []string{obj.(*certv1.CertificateSigningRequest).Spec.SignerName}
		}).Build()
	b.WithWatch = interceptor.NewClient(base, interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, obj client.Object, _ ...client.CreateOption) error {
			b.Writes++
			return c.Create(ctx, obj)
		},
		Update: func(ctx context.Context, c client.WithWatch, obj client.Object, _ ...client.UpdateOption) error {
			b.Writes++
			return c.Update(ctx, obj)
		},
		Patch: func(ctx context.Context, c client.WithWatch, obj client.Object, patch client.Patch, _ ...client.PatchOption) error {
			b.Writes++
			return c.Patch(ctx, obj, patch)
		},
		Delete: func(ctx context.Context, c client.WithWatch, obj client.Object, _ ...client.DeleteOption) error {
			b.Writes++
			return c.Delete(ctx, obj)
		},
		SubResourceUpdate: func(ctx context.Context, c client.Client, _ string, obj client.Object, _ ...client.SubResourceUpdateOption) error {
			b.Writes++
			return c.Status().Update(ctx, obj) // approval too is a part of the status
		},
	})
	return b
}

// Now reads the clock.
func (b *Bench) Now() time.Time { return b.Time }

// Settle syncs, checks that a second sync writes nothing, and returns the first one's count of writes.
func (b *Bench) Settle(c controllers.Controller) int {
	b.t.Helper()
	var writes [2]int
	for i := range writes {
		b.Writes = 0
		_, err := c.Sync(b.t.Context())
		rt.Must(b.t, err)
		writes[i] = b.Writes
	}
	if writes[1] > 0 {
		b.t.Errorf("a second sync made %d writes", writes[1])
	}
	return writes[0]
}

// Get returns an object, or nil.
func Get[T any, P interface {
	*T
	client.Object
}](b *Bench, namespace, name string) P {
	b.t.Helper()
	obj, err := kube.Find[T, P](b.t.Context(), b, namespace, name)
	rt.Must(b.t, err)
	return obj
}

// Meta names an object.
func Meta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

// ConfigMap returns a ConfigMap with one key.
func ConfigMap(namespace, name, key, value string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: Meta(namespace, name), Data: map[string]string{key: value}}
}
