package stock

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
)

// Stock's reasons for refusing a spec.
const (
	invalidOperatorConfig = "InvalidOperatorConfig"
	invalidClusterConfig  = "InvalidClusterConfig"
)

// Absent is not nil while stock runs no pass. Its conditions stay healthy all the while.
func (d *Driver) Absent(ctx context.Context) (*machine.Mark, error) {
	if d.view.Unmanaged() {
		return cluster.UnmanagedMark(), nil
	}
	operator, err := d.cluster.Detect(ctx)
	if err != nil {
		return nil, err
	}
	if operator.Alive {
		return nil, nil
	}
	return &machine.Mark{
		Cause: names.CauseOperatorDown,
		Message: fmt.Sprintf("the network operator is not running: nobody renews Lease %s/%s",
			names.Namespace, names.OperatorLease),
		Next: "oc -n " + names.Namespace + " get pods",
	}, nil
}

// fault is not nil while stock's passes fail. Degraded with the earlier message is left out:
// stock reported that before the workflow began, about another spec.
func (d *Driver) fault(ctx context.Context, spec *operv1.NetworkSpec, earlierMessage string) (*machine.Mark, error) {
	missing, err := d.missingNamespace(ctx, spec)
	if err != nil {
		return nil, err
	}
	if missing != nil {
		return missing, nil
	}
	degraded := d.view.Condition(operv1.OperatorStatusTypeDegraded)
	if degraded.Status != operv1.ConditionTrue || degraded.Message == earlierMessage {
		return nil, nil
	}
	return d.degradedMark(), nil
}

func (d *Driver) degradedMark() *machine.Mark {
	degraded := d.view.Condition(operv1.OperatorStatusTypeDegraded)
	return &machine.Mark{
		Cause:   names.CauseOperatorDegraded,
		Message: fmt.Sprintf("the network operator reports %s: %s", degraded.Reason, degraded.Message),
		Next:    "oc -n " + names.Namespace + " logs deployment/network-operator",
	}
}

// failsPasses reports whether a reason for Degraded comes from the loop that applies the operands, so that
// some may not have been applied. Stock's other controllers, and its watch on pods and pools, have other reasons.
func failsPasses(reason string) bool {
	return slices.Contains([]string{
		invalidOperatorConfig, "NoOperatorConfig", "MergeClusterConfig", "MTUProbeFailed", "BootstrapError",
		"UpdateOperatorConfig", "RenderError", "MachineConfigError", "InternalError", "ApplyOperatorConfig", "StatusError",
	}, reason)
}

// missingNamespace finds the commonest cause of a failing pass, which stock keeps to itself for minutes.
func (d *Driver) missingNamespace(ctx context.Context, spec *operv1.NetworkSpec) (*machine.Mark, error) {
	checked := map[string]bool{}
	for _, network := range spec.AdditionalNetworks {
		name := cmp.Or(network.Namespace, corev1.NamespaceDefault)
		if checked[name] {
			continue
		}
		checked[name] = true
		namespace, err := kube.Find[corev1.Namespace](ctx, d.cluster.Live, "", name)
		if err != nil {
			return nil, fmt.Errorf("reading namespace %q: %w", name, err)
		}
		if namespace == nil {
			return &machine.Mark{
				Cause: names.CauseAdditionalNetwork,
				Message: fmt.Sprintf("additional network %q names the namespace %q, which does not exist, "+
					"so the network operator can finish no change", network.Name, name),
				Next: "oc create namespace " + name,
			}, nil
		}
	}
	return nil, nil
}
