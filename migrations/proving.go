package migrations

import (
	"cmp"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
)

// addProofs asks for measurements wherever the finished steps rest on the hosts, or change what they carry.
// Where none can be made, it refuses a plan that would rest on a figure in doubt.
func addProofs(r *route) error {
	if !r.measurable() {
		return nil
	}
	doubt := r.doubtOfHostMTU()
	if !r.Prove {
		return doubt
	}
	if hosts := r.proofOfHosts(); hosts != nil {
		hosts.Required = doubt != nil
		r.plan.Steps[0].Proofs = append(r.plan.Steps[0].Proofs, *hosts)
	}
	for i := range r.plan.Steps {
		step := &r.plan.Steps[i]
		step.Proofs = append(step.Proofs, r.proofsOfNoReturn(r.plan.SpecAfter(i), *step)...)
	}
	closing := r.last()
	if closing.Takes(ReleasePools) {
		// The pods are measured while the MCO is still noticing that the migration has gone.
		closing = &r.plan.Steps[r.plan.Len()-2]
	}
	closing.Proofs = append(closing.Proofs, r.proofsOfGoal()...)
	return nil
}

// measurable reports whether one of our plugins runs throughout the plan, so that pods can be relied on.
func (r *route) measurable() bool {
	switch {
	case r.plan.Len() == 0 || config.ThirdParty(r.goal):
		return false
	case r.Force:
		// It is the way out of a broken cluster.
		return false
	case r.plan.From == nil:
		// A new cluster has no pods yet. One whose records were lost has, and may be in the middle of a migration.
		return r.endsMigration() || r.inheritsProofs() || r.plan.Live()
	}
	return r.plan.From.DefaultNetwork.Type == r.goal.DefaultNetwork.Type
}

// inheritsProofs reports whether the plan adopts a running network, and must make the last proofs of a lost workflow.
func (r *route) inheritsProofs() bool {
	return r.ProofsLost && r.plan.Unchecked && config.MTUMigration(r.goal) == nil
}

// start is the spec that the nodes run before the plan. Where no record says so, the first step adopts it.
func (r *route) start() *operv1.NetworkSpec { return cmp.Or(r.plan.From, r.plan.Steps[0].Spec) }

// doubtOfHostMTU returns a refusal if nothing but a measurement could justify the plan.
func (r *route) doubtOfHostMTU() error {
	host, reading := r.plan.HostMTU, r.Overruled
	if r.overrulesUpwards() && reading.freshAt(r.Facts.Now) {
		return refuse(config.Unsafe, "--host-mtu",
			"says %d, but the host MTU is %s, and no pod can measure it again; to raise the hosts' MTU, pass --machine-mtu",
			host.Value, reading)
	}
	if r.encryptsWithoutMigration() && !host.freshAt(r.Facts.Now) {
		return refuse(config.Unsafe, ipsecField,
			"Full needs hosts of MTU %d, and the host MTU of %s is too old to show that; %s",
			config.HostMTUNeeded(r.goal), host, stateHostMTU)
	}
	return nil
}

// overrulesUpwards reports whether the plan rests on a stated figure that is above the cluster's own.
// During a migration that is expected, since the hosts have changed since the reading.
func (r *route) overrulesUpwards() bool {
	return r.Overruled != nil && r.plan.HostMTU.Value > r.Overruled.Value && config.MTUMigration(r.start()) == nil
}

func (r *route) encrypts() bool {
	return config.IPsecMode(r.goal) == operv1.IPsecModeFull && config.IPsecMode(r.start()) != operv1.IPsecModeFull
}

func (r *route) encryptsWithoutMigration() bool { return r.encrypts() && !r.endsMigration() }

// endsMigration reports whether some step switches the nodes to the MTU of a migration.
func (r *route) endsMigration() bool {
	for i, step := range r.plan.Steps {
		if config.MTUMigration(r.plan.SpecAfter(i)) != nil && config.MTUMigration(step.Spec) == nil {
			return true
		}
	}
	return false
}

// newHostMTU is the hosts' own MTU at the plan's end, or 0 if the plan leaves that alone.
func (r *route) newHostMTU() uint32 {
	if i := slices.IndexFunc(r.plan.Steps, func(step Step) bool { return step.HostMTU != 0 }); i >= 0 {
		return r.plan.Steps[i].HostMTU
	}
	return 0
}

// proofOfHosts is nil for a plan that does not rest on the hosts' present MTU.
func (r *route) proofOfHosts() *Proof {
	// A migration forces the live MTU, which then proves nothing.
	if config.MTUMigration(r.start()) != nil {
		return nil
	}
	proof := Proof{Name: ProveHosts, RaisedTo: r.newHostMTU()}
	rises := config.PodMTU(r.goal) > config.PodMTU(r.start())
	switch {
	case r.overrulesUpwards(), rises && proof.RaisedTo == 0:
		// The migration will force this very figure on every host.
		proof.HostMTU = r.plan.HostMTU.Value
	case r.encryptsWithoutMigration():
		proof.HostMTU = config.HostMTUNeeded(r.goal)
	}
	if proof.HostMTU == 0 && proof.RaisedTo == 0 {
		return nil
	}
	return &proof
}

// proofsOfNoReturn guard the step that ends a migration, after which each host has its own MTU again.
func (r *route) proofsOfNoReturn(before *operv1.NetworkSpec, step Step) []Proof {
	running := config.MTUMigration(before)
	if running == nil || config.MTUMigration(step.Spec) != nil {
		return nil
	}
	podsRise := running.Network != nil && running.Network.From != nil && config.PodMTU(step.Spec) > *running.Network.From
	begunByHand := config.MTUMigration(r.start()) != nil
	switch {
	case step.HostMTU != 0 && (podsRise || step.HostMTU > r.plan.HostMTU.Value):
		return []Proof{{Name: ProveLastingMTU, HostMTU: step.HostMTU}, {Name: ProvePaths, HostMTU: step.HostMTU}}
	case step.HostMTU != 0:
		return []Proof{{Name: ProveLastingMTU, HostMTU: step.HostMTU}}
	case podsRise && begunByHand:
		// Nothing says whether its author meant to change the hosts, so they need only be large enough.
		needed := config.HostMTUNeeded(step.Spec)
		return []Proof{{Name: ProveLastingMTU, HostMTU: needed, AtLeast: true}, {Name: ProvePaths, HostMTU: needed}}
	}
	return nil
}

// proofsOfGoal end a plan that changes the size of packets.
func (r *route) proofsOfGoal() []Proof {
	if !r.endsMigration() && !r.encrypts() && !r.inheritsProofs() && !r.plan.Live() {
		return nil
	}
	proofs := []Proof{{Name: ProveMTU, After: true, HostMTU: r.newHostMTU()}}
	if config.IPsecMode(r.goal) == operv1.IPsecModeFull {
		proofs = append(proofs, Proof{Name: ProveIPsec, After: true})
	}
	return proofs
}
