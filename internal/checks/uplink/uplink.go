// Package uplink decides which devices a change of the hosts' MTU sets, and finds what would defeat the change.
//
// The setting is a NetworkManager default in a MachineConfig. It reaches every node of every pool that takes
// the role, and there any device of that name, under br-ex or not. Gather reads the cluster; the rest is pure.
package uplink

import (
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/cnoctl/cnoctl/internal/checks/hostcheck"
	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/config/networkchange"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/migrations"
)

// Choice is one --interface.
type Choice struct {
	// Pool is empty for the pools that no other choice names.
	Pool   string
	Device string
}

// ParseChoice reads NAME or POOL=NAME.
func ParseChoice(text string) Choice {
	pool, device := networkchange.SplitInterface(text)
	return Choice{Pool: pool, Device: device}
}

// Request is a change of the hosts' MTU.
type Request struct {
	MTU uint32
	// Choices is empty if the administrator makes the MTU permanent.
	Choices []Choice
	// DryRun lets auto stand although the devices are unknown.
	DryRun bool
}

// Facts is what is known of the hosts.
type Facts struct {
	Platform configv1.PlatformType
	Pools    []mco.HostPool
	// Hosts has the nodes whose devices are known.
	Hosts    map[string]Host
	Policies []Policy
	// PoliciesUnread is set if the user may not list them.
	PoliciesUnread bool
	// Earlier is what our MachineConfigs set now.
	Earlier migrations.HostDevices
}

// Host is one node's devices.
type Host struct {
	*hostcheck.Host
	// ProfilesKnown is set if NetworkManager's settings were read too.
	ProfilesKnown bool
}

// Decision is the outcome of Decide. Its texts are bounded whatever the number of nodes.
type Decision struct {
	// Devices is nil if the administrator makes the MTU permanent, and empty if they are still to be found.
	Devices migrations.HostDevices
	// Obstacles has a line for each reason to refuse, with the way that works.
	Obstacles []string
	Warnings  []string
}

// decider holds a decision under way.
type decider struct {
	Request
	Facts
	found nodetask.Findings
	// general has the obstacles that are about no node in particular.
	general  []string
	warnings []string
}

// Decide works out the settings for a change. Each stage runs only if the ones before it found no obstacle.
func Decide(request Request, facts Facts) Decision {
	d := &decider{Request: request, Facts: facts}
	d.checkChoices()
	d.checkPlatform()
	d.checkBridges()
	d.checkMaximums()
	d.checkPolicies()
	if d.obstructed() || len(d.Choices) == 0 {
		return d.decision(nil)
	}
	devices := d.choose()
	if !d.obstructed() && len(devices) > 0 {
		d.checkEffects(devices)
	}
	return d.decision(devices)
}

// mostLines is how many obstacles, and how many warnings, are spelt out.
const mostLines = 8

func (d *decider) decision(devices migrations.HostDevices) Decision {
	obstacles, warnings := d.general, d.warnings
	for _, finding := range d.found.List() {
		if finding.Severity == nodetask.Blocker {
			obstacles = append(obstacles, finding.String())
		} else {
			warnings = append(warnings, finding.String())
		}
	}
	if len(obstacles) > 0 {
		return Decision{Obstacles: bounded(obstacles)}
	}
	return Decision{Devices: devices, Warnings: bounded(warnings)}
}

func bounded(lines []string) []string {
	if len(lines) <= mostLines {
		return lines
	}
	return append(lines[:mostLines:mostLines], fmt.Sprintf("and %d more of the kind", len(lines)-mostLines))
}

func (d *decider) obstructed() bool {
	return len(d.general) > 0 || len(nodetask.Blockers(d.found.List())) > 0
}

func (d *decider) refuse(format string, args ...any) {
	d.general = append(d.general, fmt.Sprintf(format, args...))
}

func (d *decider) refuseOn(node, message, next string) {
	d.found.Add(nodetask.Blocker, names.CauseUnsupported, message, next, node)
}

func (d *decider) warnOn(node, message, next string) {
	d.found.Add(nodetask.Warning, names.CauseNotChecked, message, next, node)
}

// eachNode visits every member of every pool.
func (d *decider) eachNode(visit func(mco.HostPool, mco.HostNode)) {
	for _, pool := range d.Pools {
		for _, node := range pool.Nodes {
			visit(pool, node)
		}
	}
}

// namesFor returns the devices that were asked for in a pool: its own choices, or else the general ones.
func (d *decider) namesFor(pool string) []string {
	if own := d.chosenFor(pool); len(own) > 0 {
		return own
	}
	return d.chosenFor("")
}

func (d *decider) chosenFor(pool string) (devices []string) {
	for _, choice := range d.Choices {
		if choice.Pool == pool && !slices.Contains(devices, choice.Device) {
			devices = append(devices, choice.Device)
		}
	}
	return devices
}

func (d *decider) checkChoices() {
	var pools []string
	for _, pool := range d.Pools {
		pools = append(pools, pool.Name)
	}
	for _, choice := range d.Choices {
		if err := names.CheckUplink(choice.Device); err != nil {
			d.refuse("--interface: %v", err)
		}
		if choice.Pool != "" && !slices.Contains(pools, choice.Pool) {
			d.refuse("--interface: there is no pool %q; the pools are %s", choice.Pool, names.Few(pools))
		}
	}
	for _, pool := range d.Pools {
		switch chosen := d.namesFor(pool.Name); {
		case len(d.Choices) == 0 || len(pool.Nodes) == 0:
		case len(chosen) == 0:
			d.refuse("--interface names nothing for pool %s; add --interface %[1]s=NAME or --interface auto", pool.Name)
		case len(chosen) > 1 && slices.Contains(chosen, names.AutoUplink):
			d.refuse("--interface has both auto and a name for pool %s; pass one or the other", pool.Name)
		case len(pool.Roles) == 0:
			d.refuse("pool %s takes the MachineConfigs of no known role; add the role %[1]s to its machineConfigSelector", pool.Name)
		}
	}
}
