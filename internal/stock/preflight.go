package stock

import (
	"context"
	"fmt"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// obstacles lists the reasons why stock cannot carry a plan out just now.
func (d *Driver) obstacles(ctx context.Context, plan migrations.Plan) ([]machine.Mark, error) {
	var marks []machine.Mark
	absent, err := d.absent(ctx)
	if err != nil {
		return nil, err
	}
	// A refused spec is no obstacle: the plan was made from it, and replaces it with one that passes.
	standing := ""
	if degraded := d.view.Condition(operv1.OperatorStatusTypeDegraded); degraded.Reason == invalidOperatorConfig || plan.RebootsPerNode == 0 {
		standing = degraded.Message
	}
	fault, err := d.fault(ctx, plan.SpecAfter(min(1, plan.Len())), standing)
	if err != nil {
		return nil, err
	}
	for _, mark := range []*machine.Mark{absent, fault} {
		if mark != nil {
			marks = append(marks, *mark)
		}
	}
	release, err := d.cluster.Release(ctx)
	if why := unsupported(plan, release); why != "" {
		marks = append(marks, machine.Mark{Cause: "Unsupported", Message: why, Next: "oc adm upgrade"})
	}
	return marks, err
}

// feature is something that stock learnt in one release.
type feature struct {
	since   string
	lacking string
	usedBy  func(before, after *operv1.NetworkSpec) bool
}

func features() []feature {
	return []feature{
		{"4.10", "has no MTU migration", func(_, after *operv1.NetworkSpec) bool { return config.MTUMigration(after) != nil }},
		{"4.13", "cannot expand the cluster network", func(before, after *operv1.NetworkSpec) bool {
			return len(before.ClusterNetwork) == len(after.ClusterNetwork) && !slices.Equal(before.ClusterNetwork, after.ClusterNetwork)
		}},
		{"4.15", "has no ipsecConfig.mode and installs no IPsec support on hosts (there, an empty ipsecConfig turns IPsec on, with no reboot)",
			func(before, after *operv1.NetworkSpec) bool {
				return config.IPsecMode(before) != config.IPsecMode(after)
			}},
	}
}

// unsupported names what a plan needs and a release lacks. A release that is not 4 or later is a development build, taken to be new.
func unsupported(plan migrations.Plan, release string) string {
	running, err := version.ParseMajorMinor(release)
	if err != nil || running.Major() < 4 {
		return ""
	}
	if plan.Kind == migrations.NetworkTypeMigration && running.AtLeast(version.MajorMinor(4, 17)) {
		return fmt.Sprintf("OpenShift %s has no OpenShiftSDN, and no migration from it; the last release with both is 4.16", release)
	}
	for i, step := range plan.Steps {
		for _, f := range features() {
			before := plan.SpecAfter(i)
			if before != nil && (!plan.Unchecked || i > 0) && running.LessThan(version.MustParseMajorMinor(f.since)) && f.usedBy(before, step.Spec) {
				return fmt.Sprintf("OpenShift %s %s; this change needs %s or later", release, f.lacking, f.since)
			}
		}
	}
	return ""
}
