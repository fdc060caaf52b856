// Package storetest has the specs, workflows and in-memory API client that unit tests share.
package storetest

import (
	"context"
	"testing"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// Now is the time at which every test takes place.
func Now() time.Time { return time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC) }

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Spec returns an OVNKubernetes spec in its recorded form.
func Spec(mtu uint32, edits ...func(*operv1.NetworkSpec)) *operv1.NetworkSpec {
	spec := config.Recorded(&operv1.NetworkSpec{
		ClusterNetwork: []operv1.ClusterNetworkEntry{{CIDR: "10.128.0.0/14", HostPrefix: 23}},
		ServiceNetwork: []string{"172.30.0.0/16"},
		DefaultNetwork: operv1.DefaultNetworkDefinition{Type: operv1.NetworkTypeOVNKubernetes},
	})
	config.SetPodMTU(spec, mtu)
	for _, edit := range edits {
		edit(spec)
	}
	return spec
}

// Debug is an edit that is safe in one step.
func Debug(spec *operv1.NetworkSpec) { spec.LogLevel = operv1.Debug }

// Encrypted is the edit that asks for IPsec.
func Encrypted(spec *operv1.NetworkSpec) { config.SetIPsecMode(spec, operv1.IPsecModeFull) }

// Plan plans a change on hosts of MTU 1500.
func Plan(t testing.TB, req migrations.Request) migrations.Plan {
	t.Helper()
	req.Facts.HostMTU = migrations.HostMTU{Value: 1500, Source: "--host-mtu"}
	plan, err := migrations.For(req)
	Must(t, err)
	return plan
}

// At returns an approved workflow from Spec(1400) to a spec, advanced to a step and phase.
func At(t testing.TB, to *operv1.NetworkSpec, step int, phase machine.Phase) *machine.Record[migrations.Plan] {
	t.Helper()
	return advanced(t, Plan(t, migrations.Request{Applied: Spec(1400), Desired: to}), step, phase)
}

func advanced(t testing.TB, plan migrations.Plan, step int, phase machine.Phase) *machine.Record[migrations.Plan] {
	t.Helper()
	w := machine.New("1-abcdef", string(plan.Kind), plan, Now())
	w.Approved = true
	for w.Step != step || w.Phase != phase {
		Must(t, w.Advance(Now()))
	}
	return w
}

// Intercept gives created objects a UID, which the fake client does not, and
// calls before ahead of each write. An error from it fails that write.
func Intercept(base client.WithWatch, before func(name string) error) client.WithWatch {
	write := func(name string, do func() error) error {
		if err := before(name); err != nil {
			return err
		}
		return do()
	}
	return interceptor.NewClient(base, interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, obj client.Object, opts ...client.CreateOption) error {
			obj.SetUID(uuid.NewUUID())
			return write(obj.GetName(), func() error { return c.Create(ctx, obj, opts...) })
		},
		Patch: func(ctx context.Context, c client.WithWatch, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
			if len(new(client.PatchOptions).ApplyOptions(opts).DryRun) > 0 {
				return answerDryRun(ctx, c, obj, patch)
			}
			return write(obj.GetName(), func() error { return c.Patch(ctx, obj, patch, opts...) })
		},
		Delete: func(ctx context.Context, c client.WithWatch, obj client.Object, opts ...client.DeleteOption) error {
			return write(obj.GetName(), func() error { return c.Delete(ctx, obj, opts...) })
		},
	})
}

// answerDryRun patches a copy of the object. The fake client would answer with nothing, as if every field were pruned.
func answerDryRun(ctx context.Context, c client.Client, obj client.Object, patch client.Patch) error {
	stored := obj.DeepCopyObject().(client.Object)
	if err := c.Get(ctx, client.ObjectKeyFromObject(obj), stored); err != nil {
		return err
	}
	return fake.NewClientBuilder().WithScheme(c.Scheme()).WithObjects(stored).Build().Patch(ctx, obj, patch)
}
