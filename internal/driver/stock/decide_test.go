package stock

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
	"github.com/cnoctl/cnoctl/phases"
)

const (
	installed = `{"clusterNetwork":[{"cidr":"10.128.0.0/14","hostPrefix":23}],"serviceNetwork":["172.30.0.0/16"],
		"defaultNetwork":{"type":"OVNKubernetes","ovnKubernetesConfig":{"mtu":1400,"genevePort":6081,"ipsecConfig":{"mode":"Disabled"}}}}`
	migrating = `{"migration":{"mtu":{"machine":{"to":1500},"network":{"from":1400,"to":1354}}}}`
)

func ovn(fields string) string { return `{"defaultNetwork":{"ovnKubernetesConfig":{` + fields + `}}}` }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// specWith returns the installed spec with merge patches applied.
func specWith(t *testing.T, patches ...string) (spec *operv1.NetworkSpec) {
	t.Helper()
	for _, patch := range append([]string{installed}, patches...) {
		var err error
		spec, err = specdiff.Apply(spec, json.RawMessage(patch))
		must(t, err)
	}
	return spec
}

// taskFor plans an edit of the installed spec, and returns one of its steps just before it takes effect.
func taskFor(t *testing.T, edit string, force bool, step int) phases.Task {
	t.Helper()
	plan, err := migrations.For(migrations.Request{
		Applied: config.Judge(specWith(t), nil, config.Cluster{}).Spec, Desired: specWith(t, edit), Force: force,
		Facts: migrations.Facts{HostMTU: migrations.HostMTU{Value: 1500}},
	})
	must(t, err)
	w := machine.New("1", string(plan.Kind), plan, time.Time{})
	w.Step = step
	return phases.Task{Workflow: w, Applied: plan.SpecAfter(step - 1)}
}

func TestAStepPatchesItsOwnFieldsAndNoOthers(t *testing.T) {
	const finish = `{"defaultNetwork":{"ovnKubernetesConfig":{"mtu":1354}},"migration":null}`
	lower, full := ovn(`"mtu":1354`), ovn(`"ipsecConfig":{"mode":"Full"}`)
	for name, c := range map[string]struct {
		edit    string
		force   bool
		step    int
		written []string
		want    string
	}{
		"a migration leaves mtu alone":          {edit: lower, step: 1, want: migrating},
		"also where the user has written it":    {edit: lower, step: 1, written: []string{lower}, want: migrating},
		"an unrelated edit stays":               {edit: lower, step: 1, written: []string{`{"logLevel":"Debug"}`}, want: migrating},
		"a step that is in needs nothing":       {edit: lower, step: 1, written: []string{migrating}},
		"a migration ends in one patch":         {edit: lower, step: 2, written: []string{migrating}, want: finish},
		"which names an MTU that was unset":     {edit: lower, step: 2, written: []string{migrating, ovn(`"mtu":null`)}, want: finish},
		"host support comes alone":              {edit: full, step: 3, written: []string{lower}, want: ovn(`"ipsecConfig":{"mode":"External"}`)},
		"a later step's value is taken back":    {edit: full, step: 3, written: []string{lower, full}, want: ovn(`"ipsecConfig":{"mode":"External"}`)},
		"a forced step pins an MTU that is out": {edit: ovn(`"genevePort":6082`), force: true, step: 1, written: []string{ovn(`"genevePort":6082,"mtu":null`)}, want: ovn(`"mtu":1400`)},
	} {
		t.Run(name, func(t *testing.T) {
			written := specWith(t, c.written...)
			wanted, err := specFor(taskFor(t, c.edit, c.force, c.step), written)
			must(t, err)
			patch, err := specdiff.Patch(written, wanted)
			must(t, err)
			if string(patch) != c.want {
				t.Errorf("got %s, want %s", patch, c.want)
			}
		})
	}
}

func TestAMigrationEndedTooEarlyIsReachedThroughItsMirror(t *testing.T) {
	const mirror = `{"migration":{"mtu":{"machine":{"to":1500},"network":{"from":1354,"to":1400}}}}`
	for name, c := range map[string]struct {
		migration string
		applied   []string
		want      string
	}{
		"not begun":              {migrating, nil, migrating},
		"under way":              {migrating, []string{migrating, ovn(`"mtu":1354`)}, migrating},
		"ended":                  {migrating, []string{ovn(`"mtu":1354`)}, mirror},
		"mirrored":               {migrating, []string{mirror}, migrating},
		"the old MTU still fits": {strings.Replace(migrating, "1500", "1454", 1), []string{ovn(`"mtu":1354`)}, mirror},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := json.Marshal(reachable(specWith(t, c.migration).Migration.MTU, specWith(t, c.applied...)))
			must(t, err)
			want, err := json.Marshal(specWith(t, c.want).Migration.MTU)
			must(t, err)
			if string(got) != string(want) {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestOnlyAChangeThatTheOperandsDoNotShowNeedsASyncToken(t *testing.T) {
	full := ovn(`"ipsecConfig":{"mode":"Full"}`)
	for name, c := range map[string]struct {
		edit        string
		step        int
		force, want bool
	}{
		"starting a migration": {edit: full, step: 1},
		"ending it":            {edit: full, step: 2},
		"host support":         {edit: full, step: 3},
		"encryption":           {edit: full, step: 4},
		"a setting":            {edit: ovn(`"gatewayConfig":{"routingViaHost":true}`), step: 1, want: true},
		"a forced MTU":         {edit: ovn(`"mtu":1300`), step: 1, force: true, want: true},
	} {
		if got := needsSyncToken(taskFor(t, c.edit, c.force, c.step)); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestARefusedValueThatTheEditUndoesIsTakenOut(t *testing.T) {
	written := specWith(t, ovn(`"genevePort":7000`))
	task := taskFor(t, `{"logLevel":"Debug"}`, false, 1)
	task.Workflow.Plan.Edit = json.RawMessage(`{"logLevel":"Debug","defaultNetwork":{"ovnKubernetesConfig":{"genevePort":6081}}}`)
	wanted, err := specFor(task, written)
	must(t, err)
	if !config.Equivalent(wanted, task.Step().Spec) {
		t.Errorf("stock would still refuse %+v", wanted.DefaultNetwork.OVNKubernetesConfig)
	}
}

func TestLeavingOpenShiftSDNSpellsOutNoDefault(t *testing.T) {
	sdn := specWith(t, `{"defaultNetwork":{"type":"OpenShiftSDN","ovnKubernetesConfig":null,"openshiftSDNConfig":{"mtu":1450}}}`)
	desired := specWith(t, `{"defaultNetwork":{"ovnKubernetesConfig":null}}`)
	for name, force := range map[string]bool{"by a migration": false, "by force": true} {
		t.Run(name, func(t *testing.T) {
			plan, err := migrations.For(migrations.Request{
				Applied: config.Recorded(sdn), Desired: desired, Written: sdn, Force: force,
				Facts: migrations.Facts{HostMTU: migrations.HostMTU{Value: 1500}},
			})
			must(t, err)
			written, w := sdn, machine.New("1", string(plan.Kind), plan, time.Time{})
			for w.Step = 1; w.Step <= plan.Len(); w.Step++ {
				written, err = specFor(phases.Task{Workflow: w, Applied: plan.SpecAfter(w.Step - 1)}, written)
				must(t, err)
			}
			got, err := json.Marshal(written.DefaultNetwork)
			must(t, err)
			if want := `{"type":"OVNKubernetes","ovnKubernetesConfig":{"mtu":1400,"egressIPConfig":{}}}`; string(got) != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}
