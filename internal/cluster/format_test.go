package cluster

import (
	"errors"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientsetfake "k8s.io/client-go/kubernetes/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
)

func TestAFormatCountsOnlyWhileThoseWhoRenewTheLeaseClaimIt(t *testing.T) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	// renewed is a Lease after a renewal by this release, and perhaps a later one by an earlier release.
	renewed := func(name, holder string, ago time.Duration, byOldRelease bool) *coordinationv1.Lease {
		lease := &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Namespace: names.Namespace, Name: name},
			Spec: coordinationv1.LeaseSpec{
				HolderIdentity: &holder, LeaseDurationSeconds: new(int32(15)), RenewTime: new(metav1.NewMicroTime(now.Add(-ago))),
			},
		}
		leases := PublishingFormat(clientsetfake.NewClientset().CoordinationV1()).Leases(names.Namespace)
		lease, err := leases.Create(t.Context(), lease, metav1.CreateOptions{})
		if err != nil {
			t.Fatal(err)
		}
		if byOldRelease {
			lease.Spec.RenewTime = new(metav1.NewMicroTime(lease.Spec.RenewTime.Add(time.Second)))
		}
		lease.ManagedFields = nil
		return lease
	}
	const operator = "pod" + names.NativeHolderSuffix
	for name, c := range map[string]struct {
		lease   *coordinationv1.Lease
		refused bool
	}{
		"our operator":                 {renewed(names.OperatorLease, operator, 0, false), false},
		"our operator, rolled back":    {renewed(names.OperatorLease, operator, 0, true), true},
		"the old operator, while down": {renewed(names.OperatorLease, operator, time.Hour, true), true},
		"the stock operator alone":     {renewed(names.OperatorLease, "stock", 0, true), false},
		"a runner":                     {renewed(names.RunnerLease, "pod runner", 0, false), false},
		"an old runner":                {renewed(names.RunnerLease, "pod runner", 0, true), true},
		"an old runner that reboots":   {renewed(names.RunnerLease, "pod runner", time.Hour, true), true},
		"an old command":               {renewed(names.RunnerLease, "cnoctl on desk", 0, true), true},
		"an old command that died":     {renewed(names.RunnerLease, "cnoctl on desk", time.Hour, true), false},
	} {
		api := fake.NewClientBuilder().WithScheme(kube.Scheme()).WithObjects(c.lease).Build()
		err := New(api, func() time.Time { return now }).Store.CheckFormat(t.Context(), machine.Version)
		if _, old := errors.AsType[*store.OldReaderError](err); old != c.refused || err != nil && !old {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
