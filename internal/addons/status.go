package addons

import (
	"context"
	"fmt"
	"slices"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/addons/api"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/kube/workload"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
	"github.com/cnoctl/cnoctl/status"
)

// The reasons are those of KubeVirt's operator, which users' tools know.
const (
	failedToApply    = "FailedToApply"
	failedToValidate = "FailedToValidate"
	unsafeChange     = "FailedToGetPreviousConfigSpec"
)

// conditionInputs is what the conditions are derived from.
type conditionInputs struct {
	// workflow is the running one, else the last; nil if there has been none.
	workflow   *Workflow
	refusal    *migrations.Refusal
	fault      *machine.Mark
	lagging    []workload.State
	undeployed []config.Fault
}

func (in conditionInputs) conditions() []operv1.OperatorCondition {
	snapshot := status.Snapshot{Workflow: Outline(in.workflow), Fault: in.fault}
	snapshot.Updating, _ = workload.Describe(in.lagging)
	if in.refusal != nil {
		snapshot.Fault = &machine.Mark{Cause: failedToValidate, Message: in.refusal.Error()}
		if in.refusal.Verdict == string(config.Unsafe) {
			snapshot.Fault.Cause = unsafeChange
		}
	}
	network := api.Status{Conditions: status.OperatorConditions(snapshot)}
	progressing := network.Condition(operv1.OperatorStatusTypeProgressing)
	degraded := network.Condition(operv1.OperatorStatusTypeDegraded)
	if in.refusal != nil && progressing.Status == operv1.ConditionFalse {
		progressing.Reason = "InvalidConfiguration"
	}
	// Unlike the network's, Available can return to False.
	available := operv1.OperatorCondition{Type: operv1.OperatorStatusTypeAvailable, Status: operv1.ConditionFalse}
	switch {
	case degraded.Status == operv1.ConditionTrue:
		available.Reason, available.Message = "Failing", degraded.Message
	case progressing.Status == operv1.ConditionTrue:
		available.Reason, available.Message = "Startup", progressing.Message
	default:
		available.Status, available.Reason = operv1.ConditionTrue, "AsExpected"
	}
	conditions := []operv1.OperatorCondition{available, progressing, degraded, unsupported(in.undeployed)}
	return append(conditions, status.WorkflowConditions(snapshot)...)
}

func unsupported(undeployed []config.Fault) operv1.OperatorCondition {
	condition := operv1.OperatorCondition{Type: "Unsupported", Status: operv1.ConditionFalse, Reason: "AsExpected"}
	var fields []string
	for _, fault := range undeployed {
		fields = append(fields, fault.Field)
	}
	if len(fields) > 0 {
		condition.Status, condition.Reason = operv1.ConditionTrue, "NotDeployed"
		condition.Message = "This operator does not deploy " + strings.Join(fields, ", ")
	}
	return condition
}

// publish writes the object's status, if it has one and that changes it.
func (p *pass) publish(ctx context.Context) (err error) {
	v := p.view
	if v.Object == nil {
		return nil
	}
	inputs := conditionInputs{workflow: v.Records.Current, refusal: p.refusal, fault: p.fault, undeployed: api.Undeployed(v.Spec)}
	next := v.Status
	if p.report != nil {
		inputs.lagging = p.report.Lagging(workload.State.RolledOut)
		if next.Containers, err = containersOf(p.report.Objects); err != nil {
			return err
		}
	}
	next.ObservedGeneration = v.Object.GetGeneration()
	next.OperatorVersion, next.TargetVersion = p.Release.Version, p.Release.Version
	next.Conditions = kube.WithConditions(next.Conditions, inputs.conditions(), p.Client.Cluster.Now())
	if next.Condition(operv1.OperatorStatusTypeAvailable).Status == operv1.ConditionTrue {
		next.ObservedVersion = v.Applied().Release.Version
	}
	if equality.Semantic.DeepEqual(next, v.Status) {
		return nil
	}
	edited := v.Object.DeepCopy()
	edited.Object["status"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&next)
	if err != nil {
		return fmt.Errorf("encoding the %s's status: %w", api.Kind, err)
	}
	patch := client.MergeFromWithOptions(v.Object, client.MergeFromWithOptimisticLock{})
	err = p.Client.Cluster.Live.Status().Patch(ctx, edited, patch, client.FieldOwner(names.FieldManager))
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("writing the %s's status: %w", api.Kind, err)
	}
	return nil
}

func containersOf(objects []*unstructured.Unstructured) (containers []api.Container, err error) {
	for _, obj := range objects {
		fields, _, _ := unstructured.NestedMap(obj.Object, "spec", "template", "spec")
		var pod corev1.PodSpec
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &pod); err != nil {
			return nil, fmt.Errorf("reading the pod of %s: %w", obj.GetName(), err)
		}
		for _, c := range slices.Concat(pod.InitContainers, pod.Containers) {
			containers = append(containers, api.Container{
				ParentKind: obj.GetKind(), ParentName: obj.GetName(), Name: c.Name, Image: c.Image,
			})
		}
	}
	return containers, nil
}
