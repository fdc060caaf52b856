package migrations

import (
	"reflect"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
)

// StackConversion adds a second address family, or takes it away.
const StackConversion Kind = "StackConversion"

func convertStack(r *route) error {
	dual := config.DualStack(r.goal)
	if dual == config.DualStack(r.current()) || !r.samePlugin() {
		return nil
	}
	summary := "Remove the second address family"
	if dual {
		summary = "Add the second address family"
		r.warn("every node needs an address and a route of the new family; " +
			"running pods keep one address until they are recreated")
	} else {
		r.warn("no Service may still use the family that goes")
	}
	return r.changePools(StackConversion, summary)
}

// changePools adds the step that takes the cluster and service networks to the goal's.
func (r *route) changePools(kind Kind, summary string) error {
	current := r.current()
	spec, err := r.withGoalsPools()
	if err != nil {
		return err
	}
	step := r.directStep(summary, current, spec)
	// The MCO acts on the cluster config as soon as it is written, so an edit that is already there cannot be held back.
	step.Quiet = step.Reboots && samePools(r.Written, current)
	if r.Facts.Proxy {
		r.warn("the cluster has a proxy, whose noProxy lists the pools; " +
			"the MCO may reboot every node once more for that, and this plan does not wait for it")
	}
	r.add(kind, step)
	return nil
}

// withGoalsPools returns the spec for a change of pools. It takes every safe change along, since the subnets
// of a family come and go with it, and one rollout is better than two. If the goal has an unsafe change too,
// the pools go alone: that change has a planner of its own, or else the closing update refuses it.
func (r *route) withGoalsPools() (*operv1.NetworkSpec, error) {
	current, together := r.current(), r.goalBeforeMTUAndIPsec()
	result := config.Judge(together, current, r.Facts.cluster())
	if result.Verdict == config.OK {
		return together, nil
	}
	alone := r.current()
	alone.ClusterNetwork, alone.ServiceNetwork = together.ClusterNetwork, together.ServiceNetwork
	if result.Verdict == config.Unsafe && config.Judge(alone, current, r.Facts.cluster()).Verdict == config.OK {
		return alone, nil
	}
	return nil, &Refusal{Verdict: string(result.Verdict), Faults: result.Errors}
}

// goalBeforeMTUAndIPsec is the goal with those two as they stand now. Each has steps of its own.
func (r *route) goalBeforeMTUAndIPsec() *operv1.NetworkSpec {
	current, spec := r.current(), r.goal.DeepCopy()
	spec.Migration = current.Migration
	config.SetPodMTU(spec, config.PodMTU(current))
	if ovn := spec.DefaultNetwork.OVNKubernetesConfig; ovn != nil {
		ovn.IPsecConfig = current.DefaultNetwork.OVNKubernetesConfig.IPsecConfig
	}
	return spec
}

func samePools(a, b *operv1.NetworkSpec) bool {
	return reflect.DeepEqual(a.ClusterNetwork, b.ClusterNetwork) && reflect.DeepEqual(a.ServiceNetwork, b.ServiceNetwork)
}
