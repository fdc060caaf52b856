package native

import (
	"context"
	"fmt"

	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/kube/workload"
	"github.com/cnoctl/cnoctl/internal/names"
)

// liveWorkloads are our DaemonSets and Deployments as they stood when a pass began.
type liveWorkloads map[ref]*liveWorkload

type liveWorkload struct {
	object *unstructured.Unstructured
	state  workload.State
}

func appsRef(kind, namespace, name string) ref {
	return ref{schema.GroupKind{Group: appsv1.GroupName, Kind: kind}, client.ObjectKey{Namespace: namespace, Name: name}}
}

func nodeRef() ref { return appsRef("DaemonSet", names.OVNNamespace, names.OVNNode) }

func (o *Operands) workloads(ctx context.Context) (liveWorkloads, error) {
	// These two set the order of a rollout, also while they are stock's and lack our label.
	refs := map[ref]bool{nodeRef(): true, appsRef("Deployment", names.OVNNamespace, names.OVNControlPlane): true}
	for _, kind := range []string{"DaemonSet", "Deployment"} {
		listed, err := o.list(ctx, appsv1.SchemeGroupVersion.WithKind(kind))
		if err != nil {
			return nil, fmt.Errorf("listing each %s: %w", kind, err)
		}
		for i := range listed {
			refs[appsRef(kind, listed[i].GetNamespace(), listed[i].GetName())] = true
		}
	}
	live := liveWorkloads{}
	for key := range refs {
		obj, err := o.read(ctx, key.WithVersion("v1"), key.ObjectKey)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", key, err)
		}
		if obj == nil {
			continue
		}
		state, err := workload.Of(obj)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", key, err)
		}
		live[key] = &liveWorkload{object: obj, state: state}
	}
	return live, nil
}

func (l liveWorkloads) rolledOut() map[string]bool {
	up := map[string]bool{}
	for key, w := range l {
		if w.state.RolledOut() && w.state.Desired > 0 {
			up[key.ObjectKey.String()] = true
		}
	}
	return up
}

func (l liveWorkloads) standing(kind, name string) standing {
	w := l[appsRef(kind, names.OVNNamespace, name)]
	if w == nil {
		return standing{}
	}
	annotations := w.object.GetAnnotations()
	return standing{exists: true, rolledOut: w.state.RolledOut(), release: annotations[names.VersionAnnotation], family: annotations[names.IPFamilyModeAnnotation]}
}

func (l liveWorkloads) order(spec *operv1.NetworkSpec, release string) order {
	if spec == nil || spec.DefaultNetwork.Type != operv1.NetworkTypeOVNKubernetes {
		return order{}
	}
	return orderOf(l.standing("DaemonSet", names.OVNNode), l.standing("Deployment", names.OVNControlPlane),
		l.standing("DaemonSet", names.OVNPrePuller), release, config.IPFamilyMode(spec))
}
