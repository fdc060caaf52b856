package phases

import (
	"testing"

	operv1 "github.com/openshift/api/operator/v1"

	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/machine"
)

func TestValidatingLetsThroughWhatAStepAllowsAndNoMore(t *testing.T) {
	const ovn = "spec.defaultNetwork.ovnKubernetesConfig"
	for name, c := range map[string]struct {
		allows             string
		port               uint32
		noMultus, outdated bool
		want               string
	}{
		"the field":                     {allows: ovn + ".genevePort", port: 6082, want: "done"},
		"a block above it":              {allows: ovn, port: 6082, want: "done"},
		"another field":                 {allows: ovn + ".mtu", port: 6082, want: "failed"},
		"half of its name":              {allows: ovn + ".geneve", port: 6082, want: "failed"},
		"a second unsafe change":        {allows: ovn + ".genevePort", port: 6082, noMultus: true, want: "failed"},
		"an invalid value":              {allows: ovn + ".genevePort", port: 70000, want: "failed"},
		"an outdated plan":              {allows: ovn + ".genevePort", port: 6082, outdated: true, want: "failed"},
		"everything":                    {allows: "spec", port: 6082, noMultus: true, outdated: true, want: "done"},
		"everything, and invalid value": {allows: "spec", port: 70000, want: "failed"},
	} {
		t.Run(name, func(t *testing.T) {
			task := taskAt(t, rt.Spec(1400, rt.Debug), 1, machine.Validating, 0)
			step := &task.Workflow.Plan.Steps[0]
			step.Allows = []string{c.allows}
			step.Spec.DefaultNetwork.OVNKubernetesConfig.GenevePort = &c.port
			step.Spec.DisableMultiNetwork = &c.noMultus
			if c.outdated {
				task.Applied = task.Applied.DeepCopy()
				task.Applied.OperatorLogLevel = operv1.Trace
			}
			result, err := Run(t.Context(), &fakeDriver{}, readOnly{}, task)
			rt.Must(t, err)
			if verdict(result) != c.want {
				t.Errorf("got %s (%s), want %s", verdict(result), result.Message, c.want)
			}
		})
	}
}
