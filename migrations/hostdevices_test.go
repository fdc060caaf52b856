package migrations

import (
	"reflect"
	"strings"
	"testing"
)

func byRole(devices HostDevices) func(*Request) {
	return func(r *Request) {
		hosts(9000, "")(r)
		r.Devices = devices
	}
}

func TestOneDeviceForEveryRoleIsPlannedAsOneUplink(t *testing.T) {
	start, jumbo := ovn(1400, disabled), ovn(8900, disabled)
	nic := []Uplink{{Interface: "eth0", MTU: 9000}}
	found := mustPlan(t, request(start, jumbo, byRole(HostDevices{"master": nic, "worker": nic})))
	if named := mustPlan(t, request(start, jumbo, hosts(9000, "eth0"))); !reflect.DeepEqual(found, named) {
		t.Errorf("got  %+v\nwant %+v", found, named)
	}
	if hosts := found.Steps[1].Hosts; hosts.Uplink != nic[0] || hosts.Devices != nil {
		t.Errorf("the step writes %+v", hosts)
	}
}

func TestDevicesByRoleReplaceAnEarlierUplinkAndTheWayBackRestoresIt(t *testing.T) {
	earlier, nic, bond := Uplink{Interface: "eth0", MTU: 1500}, Uplink{Interface: "eth0", MTU: 9000}, Uplink{Interface: "bond0", MTU: 9000}
	req := request(ovn(1400, disabled), ovn(8900, disabled), byRole(HostDevices{"master": {nic}, "infra": {bond}}))
	req.Facts.Uplink = earlier
	plan := mustPlan(t, req)
	step := plan.Steps[1]
	if want := []string{"infra", "master", "worker"}; !reflect.DeepEqual(step.Hosts.Roles, want) {
		t.Errorf("the step writes the roles %v, want %v", step.Hosts.Roles, want)
	}
	if !strings.HasSuffix(step.Summary, "on bond0 (infra), eth0 (master)") || len(step.Machines.NoFiles) != 2 {
		t.Errorf("%s, without %v", step.Summary, step.Machines.NoFiles)
	}
	if files := plan.Steps[2].Requires.Files; len(files) != 2 || files[0].Role != "infra" {
		t.Errorf("the last step requires %v", files)
	}
	back, err := Back(plan, 2, true, plan.Steps[1].Spec, req.Facts)
	if err != nil {
		t.Fatal(err)
	}
	want := &HostConfig{Devices: HostDevices{"master": {earlier}, "worker": {earlier}}, Roles: step.Hosts.Roles}
	if got := back.Steps[0].Hosts; !reflect.DeepEqual(got, want) {
		t.Errorf("the way back writes %+v, want %+v", got, want)
	}
}

func TestThePlannerRefusesWhatIsNeverUnderTheBridge(t *testing.T) {
	for _, name := range []string{"br-ex", "lo", "a/b"} {
		for _, ask := range []func(*Request){hosts(9000, name), byRole(HostDevices{"worker": {{Interface: name, MTU: 9000}}})} {
			if _, err := For(request(ovn(1400, disabled), ovn(8900, disabled), ask)); !refused(err) {
				t.Errorf("%s: got %v", name, err)
			}
		}
	}
}

func TestDevicesStillToBeFoundAreARoundOfTheirOwn(t *testing.T) {
	plan := mustPlan(t, request(ovn(1400, disabled), ovn(8900, disabled), byRole(HostDevices{})))
	if plan.Len() != 3 || !strings.Contains(plan.Steps[1].Summary, "still to be found") || plan.Steps[2].Confirm != "" {
		t.Errorf("got %+v", plan.Steps)
	}
}

func TestTheWayBackFromAnInheritedHostChangeDoubtsTheReading(t *testing.T) {
	for _, c := range []struct{ podsFrom, podsTo, hostsTo, reading, want uint32 }{
		{1400, 8900, 9000, 1500, 1500},
		{1400, 8900, 9000, 1600, 1600},
		{1400, 8900, 9000, 1300, 1500},
		{8900, 9100, 9200, 1500, 9000},
		{8900, 1400, 1500, 1500, 9000},
		{8900, 1400, 1500, 0, 9000},
		{8900, 1400, 1500, 65000, 9000},
	} {
		req := request(ovn(c.podsFrom, disabled), ovn(c.podsTo, disabled), hosts(c.hostsTo, "eth0"))
		req.Facts.HostMTU.Value = c.podsFrom + 100
		migrating := mustPlan(t, req).Steps[0].Spec
		req.Facts.HostMTU.Value, req.Facts.Uplink = c.reading, Uplink{Interface: "eth0", MTU: c.hostsTo}
		back, err := Back(Plan{Kind: MTUMigration, From: migrating}, 0, true, migrating, req.Facts)
		if err != nil {
			t.Fatal(err)
		}
		if got := back.Steps[0].Hosts; got == nil || got.Devices["worker"][0].MTU != c.want {
			t.Errorf("%+v: the way back writes %+v", c, got)
		}
	}
}
