package migrations

import (
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
)

const stateHostMTU = "measure it with `cnoctl check mtu` and state it with cnoctl's --host-mtu"

func (r *route) hostMTUIsFresh() bool {
	host := r.Facts.HostMTU
	confirmed := host.Value != 0 && r.Hosts.MTU == host.Value
	return confirmed || host.freshAt(r.Facts.Now)
}

// hostMTUForMigration checks that the goal fits the hosts, and returns machine.to.
// A value below the hosts' real MTU only caps their routes for a while; one above
// it is an unannounced hardware change. So every doubt resolves downwards.
func (r *route) hostMTUForMigration() (uint32, error) {
	host, field := r.Facts.HostMTU, config.MTUField(r.goal)
	from, to, overhead := config.PodMTU(r.current()), config.PodMTU(r.goal), config.Overhead(r.goal)
	r.plan.HostMTU = host
	switch {
	case host.Value != 0 && to+overhead > host.Value:
		return 0, refuse(config.Unsafe, field,
			"cannot go from %d to %d: %d + %d bytes of overhead = %d, above the host MTU of %s; "+
				"the largest pod MTU that fits is %d. To raise the hosts' MTU as well, pass cnoctl's --machine-mtu %d. "+
				"Only if they already have more than that reading, %s",
			from, to, to, overhead, to+overhead, host, host.Value-min(overhead, host.Value), to+overhead, stateHostMTU)
	case r.hostMTUIsFresh():
		return host.Value, nil
	case to > from && host.Value == 0:
		return 0, refuse(config.Unsafe, field, "cannot go from %d to %d: the host MTU is unknown; %s", from, to, stateHostMTU)
	case to > from:
		return 0, refuse(config.Unsafe, field,
			"cannot go from %d to %d: the host MTU of %s is too old to justify an increase; %s", from, to, host, stateHostMTU)
	}
	needed := to + config.Overhead(r.current())
	if host.Value == 0 {
		r.warn("the host MTU is unknown; hosts will send at most %d until the migration ends, which is safe for a decrease",
			needed)
		return needed, nil
	}
	return min(host.Value, from+config.Overhead(r.current())), nil
}

// checkHostsKeepTheirMTU guards our finishing a migration that someone else began.
// The last reboot returns hosts to their permanent MTU, which may still be the old one.
// Someone who makes the closing edit themselves has taken that on.
func (r *route) checkHostsKeepTheirMTU(running *operv1.MTUMigration) error {
	numbers, host := numbersOf(running), r.Facts.HostMTU
	needed := numbers.NetworkTo + config.Overhead(r.goal)
	decrease := running.Network != nil && running.Network.From != nil && numbers.NetworkTo <= *running.Network.From
	closedByUser := config.MTUMigration(r.Written) == nil
	fits := needed <= host.Value
	if closedByUser || decrease || fits {
		return nil
	}
	return refuse(config.Unsafe, "spec.migration.mtu",
		"raises the hosts to MTU %d only until it ends, and nothing shows that they will keep the %d that pods need; "+
			"make the host MTU permanent, then state it with cnoctl's --host-mtu",
		numbers.MachineTo, needed)
}
