package stock_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

// takes reports whether the API server would take a merge patch of the operator config's spec.
func (w world) takes(spec string) bool {
	patch := client.RawPatch(types.MergePatchType, []byte(`{"spec":`+spec+`}`))
	operator := &operv1.Network{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}
	return w.Client.Patch(context.Background(), operator, patch, client.DryRunAll, client.FieldValidation("Strict")) == nil
}

// deny has the API server refuse an operator config of which the expression is true, such as the example, until the test ends.
func (w world) deny(t *testing.T, expression string, reason metav1.StatusReason, example string) {
	name := metav1.ObjectMeta{Name: "provider"}
	rule := admissionv1.RuleWithOperations{
		Operations: []admissionv1.OperationType{admissionv1.Update},
		Rule:       admissionv1.Rule{APIGroups: []string{"operator.openshift.io"}, APIVersions: []string{"*"}, Resources: []string{"networks"}},
	}
	policy := &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: name, Spec: admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: rule}}},
		Validations:      []admissionv1.Validation{{Expression: "!(" + expression + ")", Message: "the provider says no", Reason: &reason}},
	}}
	binding := &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: name, Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
		PolicyName: name.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
	}}
	h.Must(t, w.Client.Create(t.Context(), policy))
	h.Must(t, w.Client.Create(t.Context(), binding))
	t.Cleanup(func() {
		h.Must(t, w.Client.Delete(context.Background(), binding))
		h.Must(t, w.Client.Delete(context.Background(), policy))
		w.Eventually("the policy is gone", func() bool { return w.takes(example) })
	})
	w.Eventually("the policy is in force", func() bool { return !w.takes(example) })
}

// dropOVNField takes a field of ovnKubernetesConfig out of the served schema, as an early z-stream lacks it, until the test ends.
func (w world) dropOVNField(t *testing.T, field, example string) {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	h.Must(t, w.Client.Get(t.Context(), types.NamespacedName{Name: "networks.operator.openshift.io"}, crd))
	whole := w.JSON(crd.Spec.Versions)
	edit := func(patch string) {
		h.Must(t, w.Client.Patch(context.Background(), crd, client.RawPatch(types.JSONPatchType, []byte(patch))))
	}
	path := "/spec/versions/0/schema/openAPIV3Schema/properties/" + strings.ReplaceAll("spec.defaultNetwork.ovnKubernetesConfig."+field, ".", "/properties/")
	edit(fmt.Sprintf(`[{"op":"remove","path":%q}]`, path))
	t.Cleanup(func() {
		edit(fmt.Sprintf(`[{"op":"replace","path":"/spec/versions","value":%s}]`, whole))
		w.Eventually("the field is back", func() bool { return w.takes(example) })
	})
	w.Eventually("the field is gone", func() bool { return !w.takes(example) })
}

func TestTheClusterIsAskedBeforeAWorkflowIsRecorded(t *testing.T) {
	w := onModel(t, sandbox.Options{})

	for _, reason := range []metav1.StatusReason{metav1.StatusReasonForbidden, metav1.StatusReasonInvalid} {
		t.Run("a first edit that is "+string(reason), func(t *testing.T) {
			w.deny(t, "has(object.spec.migration)", reason, startPatch(1400, roomyMTU))
			w.CnoctlReadOnly(migrate(roomyMTU)...).Expect(exitRefused, "refuses the first edit", "the provider says no")
			w.CnoctlReadOnly("ipsec", "enable", "--dry-run").Expect(exitRefused, "the provider says no")
		})
	}
	t.Run("a later edit that is refused only out of turn", func(t *testing.T) {
		const mtu = ".spec.defaultNetwork.ovnKubernetesConfig.mtu"
		w.deny(t, "!has(oldObject.spec.migration) && object"+mtu+" != oldObject"+mtu, metav1.StatusReasonForbidden, finishPatch(roomyMTU))
		w.CnoctlReadOnly(migrate(roomyMTU, "--dry-run")...).Expect(exitDone, "edit of step 2", "the provider says no")
	})
	t.Run("a field that the API lacks", func(t *testing.T) {
		const field = "ipv4.internalTransitSwitchSubnet"
		w.dropOVNField(t, field, `{"defaultNetwork":{"ovnKubernetesConfig":{"ipv4":{"internalTransitSwitchSubnet":"100.70.0.0/16"}}}}`)
		w.CnoctlReadOnly("migrate", "subnets", "--transit", "100.70.0.0/16", "--yes").
			Expect(exitRefused, "step 1", "has no field spec.defaultNetwork.ovnKubernetesConfig."+field)
	})
	t.Run("a later step's field that the API lacks", func(t *testing.T) {
		w.dropOVNField(t, "ipsecConfig", ipsecPatch("External"))
		w.CnoctlReadOnly("ipsec", "enable", "--yes").Expect(exitRefused, "step 3", "has no field spec.defaultNetwork.ovnKubernetesConfig.ipsecConfig")
	})
}
