package migrations

import (
	"fmt"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
)

// Uplink is a permanent MTU for the hosts' interface under br-ex.
type Uplink struct {
	Interface string `json:"interface,omitempty"`
	MTU       uint32 `json:"mtu,omitempty"`
}

// File is the NetworkManager default that makes the setting.
func (u Uplink) File() HostFile {
	return HostFile{
		Path:     fmt.Sprintf("/etc/NetworkManager/conf.d/99-%s-mtu.conf", u.Interface),
		Contents: fmt.Sprintf("[connection-%[1]s-mtu]\nmatch-device=interface-name:%[1]s\nethernet.mtu=%d\n", u.Interface, u.MTU),
	}
}

// HostConfig is a MachineConfig for each role. That of a role with no setting is deleted.
type HostConfig struct {
	// Uplink is the setting of every role. If it is zero, Devices has each role's.
	Uplink  Uplink      `json:"uplink,omitzero"`
	Devices HostDevices `json:"devices,omitempty"`
	Roles   []string    `json:"roles"`
}

const machineMTUField = "spec.migration.mtu.machine.to"

// changesHosts reports whether the hosts' own MTU is to change. If it is not known, it may.
func (r *route) changesHosts() bool {
	if r.Hosts.MTU == 0 {
		return false
	}
	if r.Devices == nil && r.Hosts.Interface != "" && len(r.Facts.Roles) == 0 {
		return r.Hosts != r.Facts.Uplink
	}
	if wanted := r.wantedDevices(); len(wanted) > 0 {
		return !wanted.equal(r.earlierDevices())
	}
	return r.Hosts.MTU != r.Facts.HostMTU.Value
}

// migrateHardware changes the hosts' MTU along with the pods'. A migration may be running already.
func (r *route) migrateHardware(running *operv1.MTUMigration) error {
	if err := r.checkHardwareChange(); err != nil {
		return err
	}
	if running == nil {
		if err := r.startOwnMigration(r.Hosts.MTU); err != nil {
			return err
		}
	}
	return r.finishHardwareChange()
}

func (r *route) checkHardwareChange() error {
	to, overhead := config.PodMTU(r.goal), config.Overhead(r.goal)
	for _, device := range append(r.Devices.all(), r.Hosts) {
		if err := names.CheckUplink(device.Interface); err != nil && device.Interface != "" {
			return refuse(config.Invalid, "--interface", "%v", err)
		}
	}
	switch pinned := r.pinnedElsewhere(); {
	case r.wantedDevices() == nil && pinned != "":
		return refuse(config.Unsafe, "--machine-mtu", "would not last: %s", pinned)
	case to+overhead > r.Hosts.MTU:
		return refuse(config.Unsafe, machineMTUField,
			"is %d, but pods of MTU %d need hosts of %d + %d = %d", r.Hosts.MTU, to, to, overhead, to+overhead)
	}
	r.plan.HostMTU = r.Facts.HostMTU
	if r.Facts.HostMTU.Value == 0 {
		r.warn("the hosts' present MTU is unknown, so %d is taken to be a change", r.Hosts.MTU)
	}
	if r.Hosts.MTU > r.Facts.HostMTU.Value {
		r.warn("switches, hypervisors and every NIC must already carry MTU %d, which the API cannot show; "+
			"until this ends, add no node, reboot none by hand, and restart no ovnkube-node pod", r.Hosts.MTU)
	} else {
		r.warn("lower the MTU of switches and hypervisors only after this has ended")
	}
	return nil
}

// finishHardwareChange makes the hosts' MTU permanent before the last round: the
// migration sets it only for as long as it lasts. Any sooner, and hosts would jump straight to it.
func (r *route) finishHardwareChange() error {
	running := config.MTUMigration(r.current())
	if numbersOf(running).MachineTo != r.Hosts.MTU {
		return refuse(config.Unsafe, machineMTUField,
			"is %d in the migration under way, not %d", numbersOf(running).MachineTo, r.Hosts.MTU)
	}
	byMachineConfig := r.wantedDevices() != nil
	var files []HostFile
	if byMachineConfig {
		step := r.permanentStep()
		step.Quiet, step.Requires, files = true, carrying(running), step.Machines.Files
		r.add(MTUMigration, step)
	}
	if err := r.finishMigration(); err != nil {
		return err
	}
	last := r.last()
	last.HostMTU = r.Hosts.MTU
	if !byMachineConfig {
		last.Confirm = fmt.Sprintf("make MTU %d permanent on every host, through DHCP, NMState or kernel arguments", r.Hosts.MTU)
	} else {
		last.Requires.Files, last.Machines.Files = files, files
	}
	r.Facts.HostMTU = HostMTU{Value: r.Hosts.MTU, Source: "--machine-mtu"}
	return nil
}

// hostStep changes our MachineConfigs while the migration stays in place.
func (r *route) hostStep(summary string, hosts HostConfig) Step {
	step := Step{
		Summary: summary, Spec: r.current(), Reboots: true,
		Hosts: &hosts, Machines: carrying(config.MTUMigration(r.current())),
	}
	for _, role := range hosts.Roles {
		step.MachineConfigs = append(step.MachineConfigs, names.HostMTUMachineConfig(role))
	}
	return step
}
