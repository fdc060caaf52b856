package offline

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/release/support"
	"github.com/cnoctl/cnoctl/migrations"
)

// Migration is the plan for a change, as far as it can be known with no cluster.
type Migration struct {
	Kind           migrations.Kind `json:"kind"`
	Steps          []string        `json:"steps"`
	RebootsPerNode int             `json:"rebootsPerNode"`
	Warnings       []string        `json:"warnings,omitempty"`
}

// verdict judges the input for a release, which may be empty, and asks the planner about a change.
func (in input) verdict(release string) (VerdictResult, error) {
	cluster := support.Cluster{Release: release, Platform: cmp.Or(in.cluster.Platform, in.file.Platform)}
	result := in.judge()
	in.checkRelease(&result, cluster)
	if result.Spec == nil || in.applied.Network == nil {
		return in.withAddons(result), nil
	}
	request := in.request(result.Spec, cluster)
	plan, err := migrations.For(request)
	if refusal, refused := errors.AsType[*migrations.Refusal](err); refused {
		return in.withAddons(in.withoutPlan(result, request, refusal)), nil
	} else if err != nil {
		return VerdictResult{}, err
	}
	if refusal := support.Check(plan, cluster); refusal != nil {
		result.Verdict, result.Errors = config.Unsafe, append(result.Errors, config.Fault{Message: refusal.Reason})
		return in.withAddons(result), nil
	}
	if faults := changeObstacles(in.file.Change, plan, cluster); len(faults) > 0 {
		result.Verdict, result.Errors = config.Unsafe, faults
		return in.withAddons(result), nil
	}
	full := in.withAddons(result)
	// With add-ons in the file the unsafe change may be theirs, and apply takes the two apart anyway.
	if result.Verdict != config.Unsafe || in.file.Addons != nil || request.Force {
		return full, nil
	}
	full.Migration = migrationOf(plan, result.Warnings)
	// A sync can make any other file's change directly, but a NetworkChange only by its plan.
	if in.file.Change != nil {
		full.Verdict, full.Errors = config.OK, []config.Fault{}
	}
	return full, nil
}

// request describes a cluster that has finished rolling out the applied configuration.
func (in input) request(goal *operv1.NetworkSpec, cluster support.Cluster) migrations.Request {
	applied := config.Recorded(config.Defaulted(in.applied.Network, nil, in.cluster))
	ipsec := config.IPsecMode(applied)
	request := migrations.Request{Applied: applied, Written: applied, Desired: goal, Facts: migrations.Facts{
		Platform: cluster.Platform, HostMTU: migrations.HostMTU{Value: in.cluster.HostMTU, Source: "--host-mtu"},
		Roles: []string{"master", "worker"}, Encrypting: ipsec == operv1.IPsecModeFull, IPsecOnHosts: ipsec != operv1.IPsecModeDisabled,
	}}
	if change := in.file.Change; change != nil {
		request.Hosts.MTU, request.Live, request.FewestReboots = change.Hosts.MTU, change.Options.Live, change.Options.FewestReboots
		request.Force = change.Options.Force
		request.Facts.HostMTU.Value = cmp.Or(in.cluster.HostMTU, change.Options.HostMTU)
		if len(change.Hosts.Interfaces) > 0 {
			request.Devices = migrations.HostDevices{}
		}
	}
	return request
}

// withoutPlan takes the planner's refusal into a result. It rules a NetworkChange out, and only warns of any other file.
func (in input) withoutPlan(result config.Result, request migrations.Request, refusal *migrations.Refusal) config.Result {
	reasons := in.locate(refusal.Faults)
	// Apply would read the hosts' MTU from the cluster.
	undecided := onlyLacksHostMTU(request)
	switch {
	case undecided && result.Verdict == config.OK:
	case in.file.Change != nil && !undecided && len(reasons) > 0:
		result.Verdict, result.Errors = config.Unsafe, reasons
	default:
		for _, fault := range reasons {
			if !slices.Contains(result.Errors, fault) && !slices.Contains(result.Warnings, fault) {
				result.Warnings = append(result.Warnings, config.Fault{Field: fault.Field, Message: "no migration was found: " + fault.Message})
			}
		}
	}
	return result
}

// onlyLacksHostMTU reports whether a refused request would have a plan on hosts that are large enough.
func onlyLacksHostMTU(request migrations.Request) bool {
	if request.Facts.HostMTU.Value != 0 {
		return false
	}
	request.Facts.HostMTU.Value = max(config.HostMTUNeeded(request.Applied), config.HostMTUNeeded(request.Desired))
	_, err := migrations.For(request)
	return err == nil
}

func migrationOf(plan migrations.Plan, shown []config.Fault) *Migration {
	migration := &Migration{Kind: plan.Kind, Steps: []string{}, RebootsPerNode: plan.RebootsPerNode}
	for _, step := range plan.Steps {
		migration.Steps = append(migration.Steps, step.Summary)
	}
	for _, warning := range plan.Warnings {
		// The plan repeats the rules' warnings, without their lines and under the operator config's names for the fields.
		message := warning
		if field, rest, found := strings.Cut(warning, ": "); found && strings.HasPrefix(field, "spec.") {
			message = rest
		}
		if !slices.ContainsFunc(shown, func(fault config.Fault) bool { return strings.HasPrefix(fault.Message, message) }) {
			migration.Warnings = append(migration.Warnings, warning)
		}
	}
	return migration
}
