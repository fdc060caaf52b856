package kube

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Fenced returns a client that runs check right before each write of an object, and sends nothing
// if that fails. Dry runs and writes of a status pass unchecked, since nothing acts on them.
func Fenced(c client.Client, check func(context.Context) error) client.Client {
	return fenced{Client: c, check: check}
}

type fenced struct {
	client.Client
	check func(context.Context) error
}

type fenceKey struct{}

// WithFence returns a context under which a fenced client runs one more check before each write.
// It is for code that keeps its client from one reading of the cluster to the next.
func WithFence(ctx context.Context, check func(context.Context) error) context.Context {
	return context.WithValue(ctx, fenceKey{}, check)
}

func (f fenced) send(ctx context.Context, dryRun []string, write func() error) error {
	if slices.Contains(dryRun, metav1.DryRunAll) {
		return write()
	}
	if check, found := ctx.Value(fenceKey{}).(func(context.Context) error); found {
		if err := check(ctx); err != nil {
			return err
		}
	}
	if err := f.check(ctx); err != nil {
		return err
	}
	return write()
}

func (f fenced) Create(ctx context.Context, obj client.Object, opts ...client.CreateOption) error {
	dryRun := new(client.CreateOptions).ApplyOptions(opts).DryRun
	return f.send(ctx, dryRun, func() error { return f.Client.Create(ctx, obj, opts...) })
}

func (f fenced) Update(ctx context.Context, obj client.Object, opts ...client.UpdateOption) error {
	dryRun := new(client.UpdateOptions).ApplyOptions(opts).DryRun
	return f.send(ctx, dryRun, func() error { return f.Client.Update(ctx, obj, opts...) })
}

func (f fenced) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	dryRun := new(client.PatchOptions).ApplyOptions(opts).DryRun
	return f.send(ctx, dryRun, func() error { return f.Client.Patch(ctx, obj, patch, opts...) })
}

func (f fenced) Apply(ctx context.Context, obj runtime.ApplyConfiguration, opts ...client.ApplyOption) error {
	dryRun := new(client.ApplyOptions).ApplyOptions(opts).DryRun
	return f.send(ctx, dryRun, func() error { return f.Client.Apply(ctx, obj, opts...) })
}

func (f fenced) Delete(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
	dryRun := new(client.DeleteOptions).ApplyOptions(opts).DryRun
	return f.send(ctx, dryRun, func() error { return f.Client.Delete(ctx, obj, opts...) })
}

func (f fenced) DeleteAllOf(ctx context.Context, obj client.Object, opts ...client.DeleteAllOfOption) error {
	dryRun := new(client.DeleteAllOfOptions).ApplyOptions(opts).DryRun
	return f.send(ctx, dryRun, func() error { return f.Client.DeleteAllOf(ctx, obj, opts...) })
}
