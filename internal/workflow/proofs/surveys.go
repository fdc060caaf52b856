package proofs

import (
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/utils/ptr"

	"github.com/cnoctl/cnoctl/internal/checks/hostcheck"
	"github.com/cnoctl/cnoctl/internal/checks/ipseccheck"
	"github.com/cnoctl/cnoctl/internal/checks/mtucheck"
	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/migrations"
)

// survey is a run of pods, and the judge of what they found.
type survey struct {
	nodetask.Stepper
	judge func(migrations.Proof, rolesByNode) verdict
}

func readsHosts(proof migrations.Proof) bool {
	return proof.Name != migrations.ProveMTU && proof.Name != migrations.ProveIPsec
}

func (p *Prover) surveyFor(w *workflow, group []migrations.Proof) survey {
	options, step := nodetask.Options{Owner: nodetask.Workflow, Now: p.now}, w.Plan.Steps[w.Step-1]
	switch group[0].Name {
	case migrations.ProveMTU:
		run := mtucheck.Survey{Options: options}.Start(p.api)
		return survey{run, func(proof migrations.Proof, _ rolesByNode) verdict {
			return judgeMTU(proof, step, run.Measurement())
		}}
	case migrations.ProveIPsec:
		ovn := ptr.Deref(step.Spec.DefaultNetwork.OVNKubernetesConfig, operv1.OVNKubernetesConfig{})
		run := ipseccheck.Survey{Options: options, Port: int(ptr.Deref(ovn.GenevePort, 0))}.Start(p.api)
		return survey{run, func(migrations.Proof, rolesByNode) verdict {
			return judgeIPsec(run.Measurement(), p.now())
		}}
	}
	hosts := hostcheck.Survey{Options: options}
	for _, proof := range group {
		if proof.Name == migrations.ProvePaths {
			hosts.ProbeSize = int(proof.HostMTU)
		}
	}
	run := hosts.Start(p.api)
	return survey{run, func(proof migrations.Proof, roles rolesByNode) verdict {
		return judgeHosts(proof, step, run.Measurement(), roles)
	}}
}
