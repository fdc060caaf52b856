package migrations

import (
	"fmt"
	"regexp"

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

// HostConfig is a MachineConfig for each role. A zero Uplink means that they are deleted.
type HostConfig struct {
	Uplink Uplink   `json:"uplink,omitzero"`
	Roles  []string `json:"roles"`
}

const machineMTUField = "spec.migration.mtu.machine.to"

// The name goes into a path and an INI file, so nothing that means something there may be in it.
var interfaceName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,14}$`)

// changesHosts reports whether the hosts' own MTU is to change. If it is not known, it may.
func (r *route) changesHosts() bool {
	if r.Hosts.MTU == 0 {
		return false
	}
	if r.Hosts.Interface != "" {
		return r.Hosts != r.Facts.Uplink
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
	pinnedEarlier := r.Facts.Uplink.Interface != "" && r.Facts.Uplink.MTU != r.Hosts.MTU
	switch {
	case r.Hosts.Interface != "" && !interfaceName.MatchString(r.Hosts.Interface):
		return refuse(config.Invalid, "--interface",
			"%q is no interface name: up to 15 letters, digits, dots, hyphens and underscores", r.Hosts.Interface)
	case r.Hosts.Interface == "" && pinnedEarlier:
		return refuse(config.Unsafe, "--machine-mtu",
			"would not last: MachineConfig %s keeps %[2]s at %[3]d, whatever DHCP says; "+
				"pass --interface %[2]s to change that too",
			names.HostMTUMachineConfig("worker"), r.Facts.Uplink.Interface, r.Facts.Uplink.MTU)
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
	if r.Hosts.Interface != "" {
		step := r.hostStep(fmt.Sprintf("Make MTU %d permanent on %s of every host", r.Hosts.MTU, r.Hosts.Interface), r.Hosts)
		step.Machines.Files, step.Quiet, step.Requires = []HostFile{r.Hosts.File()}, true, carrying(running)
		r.plan.Uplink = r.Facts.Uplink
		r.add(MTUMigration, step)
	}
	if err := r.finishMigration(); err != nil {
		return err
	}
	last := r.last()
	last.HostMTU = r.Hosts.MTU
	if r.Hosts.Interface == "" {
		last.Confirm = fmt.Sprintf("make MTU %d permanent on every host, through DHCP, NMState or kernel arguments", r.Hosts.MTU)
	} else {
		last.Requires.Files, last.Machines.Files = []HostFile{r.Hosts.File()}, []HostFile{r.Hosts.File()}
	}
	r.Facts.HostMTU = HostMTU{Value: r.Hosts.MTU, Source: "--machine-mtu"}
	return nil
}

// hostStep changes our MachineConfigs while the migration stays in place.
func (r *route) hostStep(summary string, uplink Uplink) Step {
	step := Step{
		Summary: summary, Spec: r.current(), Reboots: true,
		Hosts: &HostConfig{Uplink: uplink, Roles: r.Facts.Roles}, Machines: carrying(config.MTUMigration(r.current())),
	}
	for _, role := range r.Facts.Roles {
		step.MachineConfigs = append(step.MachineConfigs, names.HostMTUMachineConfig(role))
	}
	return step
}
