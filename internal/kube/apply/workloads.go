package apply

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cnoctl/cnoctl/internal/kube/workload"
)

// Workloads are DaemonSets and Deployments as they were when a pass began.
type Workloads map[Ref]*Workload

// Workload is a live DaemonSet or Deployment.
type Workload struct {
	Object *unstructured.Unstructured
	State  workload.State
}

// Workloads reads the owner's DaemonSets and Deployments, and the named ones even if they lack its label.
func (a *Applier) Workloads(ctx context.Context, also ...Ref) (Workloads, error) {
	refs := map[Ref]bool{}
	for _, key := range also {
		refs[key] = true
	}
	for _, kind := range []string{"DaemonSet", "Deployment"} {
		listed, err := a.list(ctx, appsv1.SchemeGroupVersion.WithKind(kind))
		if err != nil {
			return nil, fmt.Errorf("listing each %s: %w", kind, err)
		}
		for i := range listed {
			refs[AppsRef(kind, listed[i].GetNamespace(), listed[i].GetName())] = true
		}
	}
	live := Workloads{}
	for key := range refs {
		obj, err := a.Read(ctx, key.WithVersion("v1"), key.ObjectKey)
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
		live[key] = &Workload{Object: obj, State: state}
	}
	return live, nil
}
