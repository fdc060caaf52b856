package operand

import "github.com/cnoctl/cnoctl/internal/names"

// Rule is a Prometheus rule, made by Alert or Record.
type Rule struct {
	Alert       string            `json:"alert,omitempty"`
	Record      string            `json:"record,omitempty"`
	Expr        string            `json:"expr"`
	For         string            `json:"for,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Alert fires once expr has held for a duration such as 10m, or at once if that
// is empty. Severity is info, warning or critical.
func Alert(name, severity, duration, expr, summary, description string) Rule {
	return Rule{
		Alert: name, Expr: expr, For: duration,
		Labels:      map[string]string{"severity": severity},
		Annotations: map[string]string{"summary": summary, "description": description},
	}
}

// Record keeps expr as a series of its own.
func Record(name, expr string) Rule { return Rule{Record: name, Expr: expr} }

// PrometheusRule returns the rules as one group.
func PrometheusRule(namespace, name string, rules ...Rule) Object {
	type group struct {
		Name  string `json:"name"`
		Rules []Rule `json:"rules"`
	}
	type spec struct {
		Groups []group `json:"groups"`
	}
	object := Custom(monitoringAPI, "PrometheusRule", namespace, name, spec{[]group{{name, rules}}})
	object.SetLabels(map[string]string{"prometheus": "k8s", "role": "alert-rules"})
	return Marked(object, names.IgnoreErrorsAnnotation)
}
