package mco_test

import (
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/mco/mcotest"
	"github.com/cnoctl/cnoctl/migrations"
)

// withArbiter has an arbiter that runs a MachineConfig of the administrator's.
func withArbiter(own mcotest.Content) *cluster {
	c := mcotest.New(2, 1)
	c.AddPool("arbiter", 1, "arbiter")
	c.PutConfig(mcotest.Config("80-ipsec-arbiter", "arbiter", own))
	c.Render(own, "arbiter")
	c.Roll()
	return c
}

func installIPsec(c *cluster) {
	for _, role := range []string{"master", "worker"} {
		c.PutConfig(mcotest.Config("80-ipsec-"+role+"-extensions", role, mcotest.IPsec()))
		c.Render(mcotest.IPsec(), role)
	}
	c.Roll()
}

func TestTheOperatorsIPsecUnitIsNotAskedOfAnArbiter(t *testing.T) {
	installed := migrations.Machines{IPsec: migrations.HostSupportUnitPresent}
	removed := migrations.Machines{IPsec: migrations.HostSupportUnitGone}
	for name, own := range map[string]mcotest.Content{
		"the extension alone": {Extensions: []string{"ipsec"}},
		"a copy of ours":      mcotest.IPsec(),
	} {
		t.Run(name, func(t *testing.T) {
			c := withArbiter(own)
			want{}.check(t, observe(t, c).Finished(removed, after(time.Minute)))
			want{message: "a MachineConfig with IPsec host support for pools master, worker"}.
				check(t, observe(t, c).Finished(installed, after(time.Minute)))
			installIPsec(c)
			want{}.check(t, observe(t, c).Finished(installed, after(time.Minute)))
		})
	}
}

func TestAnArbiterWithoutIPsecIsToldToGetAMachineConfig(t *testing.T) {
	c := withArbiter(unrelated)
	installIPsec(c)
	for _, support := range []migrations.HostSupport{migrations.HostSupportPresent, migrations.HostSupportUnitPresent} {
		want{
			message: "a MachineConfig with IPsec host support for pool arbiter", cause: mco.ConfigNotSelected,
			block: "create one with the role arbiter", next: "oc get machineconfigs -l machineconfiguration.openshift.io/role=arbiter",
		}.check(t, observe(t, c).Reached(migrations.Machines{IPsec: support}, after(time.Minute)))
	}
}

func TestAPoolThatWaitsForItsImageSaysSo(t *testing.T) {
	c := mcotest.New(3, 3)
	toTargets(c)
	c.Roll("master")
	setWorkerCondition(c, mcfgv1.MachineConfigPoolUpdating, "waiting for an image build", start)
	want{message: "pool master 3/3, pool worker 0/3", cause: mco.Stalled, block: "waiting for an image build"}.
		check(t, observe(t, c).Reached(migrate, after(time.Hour)))
}
