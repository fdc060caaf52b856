package memory

import (
	"context"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// AsAdmin answers the two questions that the API server stores nothing for: who the caller is, and what it may do.
func AsAdmin(c client.Client) client.Client { return asAdmin{c} }

type asAdmin struct{ client.Client }

func (c asAdmin) Create(ctx context.Context, obj client.Object, opts ...client.CreateOption) error {
	switch review := obj.(type) {
	case *authorizationv1.SelfSubjectAccessReview:
		review.Status.Allowed = true
	case *authenticationv1.SelfSubjectReview:
		review.Status.UserInfo.Username = "admin"
	default:
		return c.Client.Create(ctx, obj, opts...)
	}
	return nil
}

// Informers returns a cache as far as a pass reads one. It sends no events, so the caller does the waking.
func Informers(reader client.Reader) cache.Cache { return informers{reader: reader} }

type informers struct {
	cache.Cache
	reader client.Reader
}

func (i informers) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	return i.reader.Get(ctx, key, obj, opts...)
}

func (i informers) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	return i.reader.List(ctx, list, opts...)
}

func (informers) GetInformer(context.Context, client.Object, ...cache.InformerGetOption) (cache.Informer, error) {
	return silentInformer{}, nil
}

type silentInformer struct{ cache.Informer }

func (silentInformer) HasSynced() bool { return true }

func (i silentInformer) HasSyncedChecker() toolscache.DoneChecker { return i }

func (silentInformer) Name() string { return "memory" }

func (silentInformer) Done() <-chan struct{} {
	done := make(chan struct{})
	close(done)
	return done
}

func (silentInformer) AddEventHandler(toolscache.ResourceEventHandler) (toolscache.ResourceEventHandlerRegistration, error) {
	return nil, nil
}
