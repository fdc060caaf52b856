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
		r.warn("every node needs an address and a route of the new family; running pods keep one address until they are recreated")
	} else {
		r.warn("no Service may still use the family that goes")
	}
	return r.changePools(StackConversion, summary)
}

// changePools goes first and takes every other direct change along, since subnets of
// a family come and go with it. MTU and IPsec have steps of their own.
func (r *route) changePools(kind Kind, summary string) error {
	current, spec := r.current(), r.goal.DeepCopy()
	spec.Migration = current.Migration
	config.SetPodMTU(spec, config.PodMTU(current))
	if ovn := spec.DefaultNetwork.OVNKubernetesConfig; ovn != nil {
		ovn.IPsecConfig = current.DefaultNetwork.OVNKubernetesConfig.IPsecConfig
	}
	if result := config.Judge(spec, current, r.Facts.cluster()); result.Verdict != config.OK {
		return &Refusal{Verdict: string(result.Verdict), Faults: result.Errors}
	}
	step := r.directStep(summary, current, spec)
	// The MCO acts on the cluster config as soon as it is written, so an edit that is already there cannot be held back.
	step.Quiet = step.Reboots && samePools(r.Written, current)
	if r.Facts.Proxy {
		r.warn("the cluster has a proxy, whose noProxy lists the pools; the MCO may reboot every node once more for that, and this plan does not wait for it")
	}
	r.add(kind, step)
	return nil
}

func samePools(a, b *operv1.NetworkSpec) bool {
	return reflect.DeepEqual(a.ClusterNetwork, b.ClusterNetwork) && reflect.DeepEqual(a.ServiceNetwork, b.ServiceNetwork)
}
