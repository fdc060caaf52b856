package store

import (
	"testing"

	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

func TestDevicesByRoleNeedTheSecondFormat(t *testing.T) {
	nic := migrations.Uplink{Interface: "eth0", MTU: 9000}
	devices := migrations.HostDevices{"worker": {nic}}
	only := func(step migrations.Step) migrations.Plan { return migrations.Plan{Steps: []migrations.Step{step}} }
	for name, c := range map[string]struct {
		plan migrations.Plan
		want int
	}{
		"one uplink": {only(migrations.Step{
			Hosts: &migrations.HostConfig{Uplink: nic}, Machines: migrations.Machines{Files: []migrations.HostFile{nic.File()}},
		}), 1},
		"devices to write":   {only(migrations.Step{Hosts: &migrations.HostConfig{Devices: devices}}), 2},
		"devices to restore": {migrations.Plan{Devices: devices}, 2},
		"one role's file":    {only(migrations.Step{Machines: migrations.Machines{NoFiles: []migrations.HostFile{{Role: "worker"}}}}), 2},
	} {
		if got := FormatOf(&Workflow{Version: machine.Version, Plan: c.plan}); got != c.want {
			t.Errorf("%s: format %d, want %d", name, got, c.want)
		}
	}
}
