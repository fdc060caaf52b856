package configfile_test

import (
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/config"
)

const (
	policyHeader  = "apiVersion: policy.open-cluster-management.io/v1\nkind: ConfigurationPolicy\n"
	operatorStart = "{apiVersion: operator.openshift.io/v1, kind: Network, metadata: {name: cluster}, spec: "
)

func template(compliance, object string) string {
	return "{complianceType: " + compliance + ", objectDefinition: " + object + "}"
}

func TestAnEmbeddedNetworkIsJudgedOnItsOwnLine(t *testing.T) {
	const object = operatorStart + "{defaultNetwork: {ovnKubernetesConfig: {genevePort: 0}}}}"
	for name, text := range map[string]string{
		"Policy": "apiVersion: policy.open-cluster-management.io/v1\nkind: Policy\nspec: {policy-templates: [{objectDefinition: {\n" +
			" apiVersion: policy.open-cluster-management.io/v1, kind: ConfigurationPolicy, spec: {object-templates: [\n " + template("musthave", object) + "]}}}]}",
		"two templates": policyHeader + "spec:\n  object-templates: [" + template("MustHave", operatorStart+"{logLevel: Trace}}") + ",\n    " + template("musthave", object) + "]",
		"raw":           policyHeader + "spec:\n  object-templates-raw: |\n    - " + template("musthave", object),
		"ManifestWork":  "apiVersion: work.open-cluster-management.io/v1\nkind: ManifestWork\nspec:\n  workload:\n    manifests: [" + object + "]",
		"Template":      "apiVersion: template.openshift.io/v1\nkind: Template\nobjects:\n- {apiVersion: v1, kind: Namespace}\n- " + object,
	} {
		t.Run(name, func(t *testing.T) {
			got := read(t, text).Judge(running(t), hosts1500())
			equal(t, []string{ovn + ".genevePort"}, fields(got.Errors))
			mentions(t, got.Errors, "(line 5)")
			equal(t, config.OK, read(t, strings.Replace(text, "Port: 0", "Port: 6081", 1)).Judge(running(t), hosts1500()).Verdict)
		})
	}
}

func TestAPolicysComplianceTypeDecidesWhatItsObjectMeans(t *testing.T) {
	policy := func(compliance string) string {
		return policyHeader + "spec: {object-templates: [" + template(compliance, operatorJSON) + "]}"
	}
	for compliance, want := range map[string]string{"musthave": "Debug", "mustonlyhave": "Normal"} {
		equal(t, want, string(read(t, policy(compliance)).Judge(running(t), hosts1500()).Spec.LogLevel))
	}
	forbidding := read(t, policy("mustnothave"))
	mentions(t, forbidding.Warnings, "mustnothave")
	mentions(t, forbidding.Faults, "no network configuration")
	mentions(t, read(t, policy("shouldhave")).Faults, "use musthave")
}

func TestATemplateThatIsNotFilledInIsNamed(t *testing.T) {
	mentions(t, read(t, policyHeader+"spec:\n  object-templates-raw: |\n    {{ range .Items }}\n    - a: b\n").Warnings, "fill in any template", "(line 4)")
	mentions(t, read(t, "defaultNetwork: {ovnKubernetesConfig: {mtu: '{{hub .MTU hub}}'}}").Faults, "is a template")
}
