package migrations

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	operv1 "github.com/openshift/api/operator/v1"
	"pgregory.net/rapid"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/configtest"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
)

// drawRequest draws a running cluster and an edit. Most unrelated pairs are
// refused, so an unforced edit keeps the fields that cannot change.
func drawRequest(t *rapid.T) Request {
	specs := configtest.Spec(operv1.NetworkTypeOVNKubernetes)
	how := rapid.SampledFrom([]string{"edit", "edit", "edit", "force", "lost"}).Draw(t, "how")
	if how != "edit" {
		specs = rapid.OneOf(specs, configtest.Spec())
	}
	hosts := config.Cluster{HostMTU: 1500}
	applied, desired := config.Defaulted(specs.Draw(t, "applied"), nil, hosts), specs.Draw(t, "desired")
	req := request(applied, desired)
	switch how {
	case "force":
		forced(&req)
	case "lost":
		recordLost(&req)
	default:
		desired.ClusterNetwork, desired.ServiceNetwork = applied.ClusterNetwork, applied.ServiceNetwork
		desired.DisableMultiNetwork, desired.AdditionalNetworks = applied.DisableMultiNetwork, applied.AdditionalNetworks
		desired.UseMultiNetworkPolicy = applied.UseMultiNetworkPolicy
		if desired.DefaultNetwork.OVNKubernetesConfig == nil {
			desired.DefaultNetwork.OVNKubernetesConfig = &operv1.OVNKubernetesConfig{}
		}
		from, to := applied.DefaultNetwork.OVNKubernetesConfig, desired.DefaultNetwork.OVNKubernetesConfig
		to.GenevePort, to.HybridOverlayConfig, to.IPv4 = from.GenevePort, from.HybridOverlayConfig, from.IPv4
		if encryptable := *to.GenevePort == 6081; !encryptable && config.IPsecMode(desired) == full {
			config.SetIPsecMode(desired, operv1.IPsecModeExternal)
		}
	}
	return req
}

func forEachPlan(t *testing.T, property func(*rapid.T, Request, Plan)) {
	t.Helper()
	configtest.Check(t, func(t *rapid.T) {
		req := drawRequest(t)
		plan, err := For(req)
		if err != nil {
			t.Fatal(err)
		}
		property(t, req, plan)
	})
}

func TestEveryStepIsASafeChangeFromTheOneBefore(t *testing.T) {
	forEachPlan(t, func(t *rapid.T, req Request, plan Plan) {
		for i, step := range plan.Steps {
			before := plan.SpecAfter(i)
			if i == 0 && req.Force {
				before = nil
			}
			if result := config.Judge(step.Spec, before, config.Cluster{}); result.Verdict != config.OK {
				t.Fatalf("step %d of %s: %v", i+1, outline(plan), result.Errors)
			}
			if config.MTUMigration(before) != nil && config.MTUMigration(step.Spec) == nil && step.Requires.MTUMigration == nil {
				t.Fatalf("step %d of %s ends the migration without waiting for the nodes", i+1, outline(plan))
			}
		}
	})
}

func TestThePlanEndsOnTheEditedSpecAndLeavesNothingToDo(t *testing.T) {
	forEachPlan(t, func(t *rapid.T, req Request, plan Plan) {
		edited, err := specdiff.Apply(req.Desired, plan.Edit)
		if err != nil {
			t.Fatal(err)
		}
		if want := config.Defaulted(edited, plan.Goal(), config.Cluster{}); !config.Equivalent(want, plan.Goal()) {
			t.Fatal(cmp.Diff(config.Normalized(want), config.Normalized(plan.Goal())))
		}
		if again, err := For(request(plan.Goal(), edited)); err != nil || again.Len() != 0 {
			t.Fatalf("after %s: %s, %v", outline(plan), outline(again), err)
		}
	})
}

func TestEncryptionNeverRunsWithoutHostSupportOrRoom(t *testing.T) {
	forEachPlan(t, func(t *rapid.T, req Request, plan Plan) {
		encrypting := req.Facts.Encrypting
		for _, step := range plan.Steps {
			on := config.IPsecMode(step.Spec) == full
			if on && !encrypting && step.Requires.IPsec != HostSupportPresent {
				t.Fatalf("no host support: %s", outline(plan))
			}
			// Without a record nothing is checked, so there a warning has to do.
			cramped := config.PodMTU(step.Spec)+146 > 1500 || config.MTUMigration(step.Spec) != nil
			if on && !encrypting && cramped && (req.Applied != nil || len(plan.Warnings) < 2) {
				t.Fatalf("no room: %s", outline(plan))
			}
			if encrypting && step.Spec.DefaultNetwork.Type == operv1.NetworkTypeOVNKubernetes && config.IPsecMode(step.Spec) == disabled {
				t.Fatalf("host support goes while traffic is encrypted: %s", outline(plan))
			}
			encrypting = on
		}
	})
}

func encoded(t *rapid.T, value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestAPlanSurvivesBeingStored(t *testing.T) {
	forEachPlan(t, func(t *rapid.T, _ Request, plan Plan) {
		var read Plan
		if err := json.Unmarshal([]byte(encoded(t, plan)), &read); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(encoded(t, plan), encoded(t, read)); diff != "" {
			t.Fatal(diff)
		}
		for i, step := range plan.Steps {
			if diff := cmp.Diff(encoded(t, step.Spec), encoded(t, read.Steps[i].Spec)); diff != "" {
				t.Fatalf("step %d: %s", i+1, diff)
			}
		}
	})
}

func TestPlanningLeavesItsInputAlone(t *testing.T) {
	configtest.Check(t, func(t *rapid.T) {
		req := drawRequest(t)
		before := encoded(t, req)
		if _, err := For(req); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(before, encoded(t, req)); diff != "" {
			t.Fatal(diff)
		}
	})
}
