package operands

import (
	"context"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/kube/apply"
	"github.com/cnoctl/cnoctl/internal/names"
)

func nodeRef() apply.Ref { return apply.AppsRef("DaemonSet", names.OVNNamespace, names.OVNNode) }

func controlPlaneRef() apply.Ref {
	return apply.AppsRef("Deployment", names.OVNNamespace, names.OVNControlPlane)
}

// Workloads reads the network's DaemonSets and Deployments.
func Workloads(ctx context.Context, applier *apply.Applier) (apply.Workloads, error) {
	// These two set the order of a rollout, also while they are stock's and lack our label.
	return applier.Workloads(ctx, nodeRef(), controlPlaneRef())
}

func rolledOut(live apply.Workloads) map[string]bool {
	up := map[string]bool{}
	for key, w := range live {
		if w.State.RolledOut() && w.State.Desired > 0 {
			up[key.ObjectKey.String()] = true
		}
	}
	return up
}

func stateOf(live apply.Workloads, kind, name string) workloadState {
	w := live[apply.AppsRef(kind, names.OVNNamespace, name)]
	if w == nil {
		return workloadState{}
	}
	annotations := w.Object.GetAnnotations()
	return workloadState{
		exists:    true,
		rolledOut: w.State.RolledOut(),
		release:   annotations[names.VersionAnnotation],
		family:    annotations[names.IPFamilyModeAnnotation],
	}
}

// OrderFor says what must wait while a spec and a release roll out over the live workloads.
func OrderFor(live apply.Workloads, spec *operv1.NetworkSpec, release string) Order {
	if spec == nil || spec.DefaultNetwork.Type != operv1.NetworkTypeOVNKubernetes {
		return Order{}
	}
	return orderOf(stateOf(live, "DaemonSet", names.OVNNode), stateOf(live, "Deployment", names.OVNControlPlane),
		stateOf(live, "DaemonSet", names.OVNPrePuller), release, config.IPFamilyMode(spec))
}
