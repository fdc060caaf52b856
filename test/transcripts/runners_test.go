//go:build unix

package transcripts_test

import (
	"cmp"
	"testing/cryptotest"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/cnoctl/cnoctl/internal/addons"
	"github.com/cnoctl/cnoctl/internal/addons/api"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/driver/stock"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
)

// untilNextMinute is when a runner looks again if nothing changes, since windows open on the minute.
func untilNextMinute() time.Duration {
	return time.Minute - time.Since(time.Now().Truncate(time.Minute))
}

// installRunner has the world make the passes of the in-cluster runner.
func (w *world) installRunner() {
	w.takeLease(names.Namespace, names.RunnerLease, "pod cnoctl-runner")
	c := cluster.New(memory.AsAdmin(w.store.Client()), time.Now)
	w.runner = func() time.Duration {
		must(w.t, stock.Pass(w.t.Context(), c, nil))
		return cmp.Or(c.NextLook(), untilNextMinute())
	}
}

// installAddonsOperator has the world make the passes of the add-ons' operator.
func (w *world) installAddonsOperator() {
	cryptotest.SetGlobalRandom(w.t, 1) // the workflow's ID depends on a random range of MAC addresses
	c := addons.NewClient(cluster.New(memory.AsAdmin(w.store.Client()), time.Now), addons.Platform{OpenShift: true})
	must(w.t, c.CreateNamespace(w.t.Context()))
	must(w.t, w.Client.Create(w.t.Context(), api.CRD()))
	w.takeLease(names.AddonsNamespace, names.AddonsLease, "addons-operator")
	r := addons.NewReconciler(c, addons.Alone, addons.ReleaseFrom(func(string) string { return "" }))
	r.Operands.Watch(memory.Informers(w.store.Client()), func() {})
	w.runner = func() time.Duration {
		result, err := r.Reconcile(w.t.Context(), reconcile.Request{})
		must(w.t, err)
		return cmp.Or(result.RequeueAfter, untilNextMinute())
	}
}

// takeLease takes it for good, to spare the test a renewal every two seconds for days.
func (w *world) takeLease(namespace, name, holder string) {
	leases, err := coordinationclient.NewForConfig(&rest.Config{Host: apiAddress})
	must(w.t, err)
	const month = 30 * 24 * 60 * 60
	lease := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity: &holder, RenewTime: new(metav1.NowMicro()), LeaseDurationSeconds: new(int32(month)),
		},
	}
	must(w.t, client.IgnoreNotFound(w.Client.Delete(w.t.Context(), lease.DeepCopy())))
	_, err = cluster.PublishingFormat(leases).Leases(namespace).Create(w.t.Context(), lease, metav1.CreateOptions{})
	must(w.t, err)
}
