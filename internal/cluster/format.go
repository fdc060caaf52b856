package cluster

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
)

// A runner publishes on its Lease the newest record format that it reads. A holder of an earlier
// release carries annotations along unread, so the claim counts only for the renewal that it names.
const (
	formatAnnotation      = "cnoctl.io/reads-format"
	formatAsOfAnnotation  = "cnoctl.io/reads-format-as-of"
	formatOfSilentHolders = 1
)

// PublishingFormat returns a client of Leases that makes the claim with every write.
func PublishingFormat(leases coordinationclient.LeasesGetter) coordinationclient.LeasesGetter {
	return publishingGetter{leases}
}

type publishingGetter struct {
	coordinationclient.LeasesGetter
}

func (g publishingGetter) Leases(namespace string) coordinationclient.LeaseInterface {
	return publishingLeases{g.LeasesGetter.Leases(namespace)}
}

type publishingLeases struct {
	coordinationclient.LeaseInterface
}

func (l publishingLeases) Create(ctx context.Context, lease *coordinationv1.Lease, opts metav1.CreateOptions) (*coordinationv1.Lease, error) {
	return l.LeaseInterface.Create(ctx, withFormat(lease), opts)
}

func (l publishingLeases) Update(ctx context.Context, lease *coordinationv1.Lease, opts metav1.UpdateOptions) (*coordinationv1.Lease, error) {
	return l.LeaseInterface.Update(ctx, withFormat(lease), opts)
}

func withFormat(lease *coordinationv1.Lease) *coordinationv1.Lease {
	lease = lease.DeepCopy()
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, formatAnnotation, strconv.Itoa(machine.Version))
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, formatAsOfAnnotation, renewal(lease))
	return lease
}

func renewal(lease *coordinationv1.Lease) string {
	if lease.Spec.RenewTime == nil {
		return ""
	}
	return lease.Spec.RenewTime.UTC().Format(metav1.RFC3339Micro)
}

func formatReadBy(lease *coordinationv1.Lease) int {
	format, err := strconv.Atoi(lease.Annotations[formatAnnotation])
	if err != nil || lease.Annotations[formatAsOfAnnotation] != renewal(lease) {
		return formatOfSilentHolders
	}
	return format
}

// OperatorReader describes the operator that holds, or last held, a Lease; nil if none ever has.
func (c *Cluster) OperatorReader(ctx context.Context, namespace, name string) (*store.Reader, error) {
	lease, err := kube.Find[coordinationv1.Lease](ctx, c.Live, namespace, name)
	if lease == nil {
		return nil, err
	}
	return &store.Reader{Name: "the operator in namespace " + namespace, Format: formatReadBy(lease)}, nil
}

// findReader describes whoever advances the network's workflows; nil if nobody does.
func (c *Cluster) findReader(ctx context.Context) (*store.Reader, error) {
	operator, err := c.Detect(ctx)
	if err != nil {
		return nil, err
	}
	if operator.Mode == Native {
		return c.OperatorReader(ctx, names.Namespace, names.OperatorLease)
	}
	lease, err := kube.Find[coordinationv1.Lease](ctx, c.Live, names.Namespace, names.RunnerLease)
	if err != nil {
		return nil, err
	}
	// A command that has died is gone for good. A pod comes back, once its node has rebooted.
	holder := kube.Holder(lease)
	if !c.LeaseActive(lease) && !strings.HasPrefix(holder, "pod ") {
		return nil, nil
	}
	name := fmt.Sprintf("the runner %q, which holds Lease %s/%s,", holder, names.Namespace, names.RunnerLease)
	return &store.Reader{Name: name, Format: formatReadBy(lease)}, nil
}
