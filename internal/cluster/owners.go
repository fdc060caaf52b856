package cluster

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
)

// Rivals names the tools that may write some of these fields back as they were: those that
// own one by server-side apply, and GitOps tools that own one or track the whole object.
func (v *View) Rivals(fields []string) []string {
	var objects []metav1.Object
	if v.Operator != nil {
		objects = append(objects, v.Operator)
	}
	if v.Config != nil && slices.ContainsFunc(fields, inClusterConfig) {
		objects = append(objects, v.Config)
	}
	rivals := map[string]bool{}
	for _, obj := range objects {
		for _, manager := range RivalOwners(obj, fields...) {
			rivals[manager] = true
		}
		if obj.GetAnnotations()["argocd.argoproj.io/tracking-id"] != "" || obj.GetLabels()["argocd.argoproj.io/instance"] != "" {
			rivals["Argo CD"] = true
		}
		if obj.GetLabels()["kustomize.toolkit.fluxcd.io/name"] != "" {
			rivals["Flux"] = true
		}
	}
	return slices.Sorted(maps.Keys(rivals))
}

// RivalOwners names the field managers that own one of an object's fields, and may write it back as it was.
func RivalOwners(obj metav1.Object, fields ...string) (managers []string) {
	for _, write := range obj.GetManagedFields() {
		if isRival(write) && slices.ContainsFunc(fields, func(field string) bool { return owns(write, field) }) {
			managers = append(managers, write.Manager)
		}
	}
	return managers
}

func inClusterConfig(field string) bool {
	return field == "spec.clusterNetwork" || field == "spec.serviceNetwork" || field == "spec.defaultNetwork.type"
}

func byNetworkOperator(write metav1.ManagedFieldsEntry) bool {
	return write.Manager == names.FieldManager || strings.HasPrefix(write.Manager, "cluster-network-operator")
}

func isRival(write metav1.ManagedFieldsEntry) bool {
	if byNetworkOperator(write) {
		return false
	}
	return write.Operation == metav1.ManagedFieldsOperationApply || kube.IsGitOps(write.Manager)
}

// owns reports whether a manager's field set has a dotted path.
func owns(write metav1.ManagedFieldsEntry, field string) bool {
	set, err := json.Marshal(write.FieldsV1)
	for key := range strings.SplitSeq(field, ".") {
		var children map[string]json.RawMessage
		if err != nil || json.Unmarshal(set, &children) != nil || children["f:"+key] == nil {
			return false
		}
		set = children["f:"+key]
	}
	return true
}
