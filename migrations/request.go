package migrations

import (
	"fmt"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
)

// Request is a change to plan.
type Request struct {
	// Applied is the last accepted spec; nil if there is none.
	Applied *operv1.NetworkSpec
	// Desired is the user's spec as it should read, with the cluster config merged in.
	Desired *operv1.NetworkSpec
	// Written is the user's spec as it reads now; nil if that is Desired already.
	Written *operv1.NetworkSpec
	// Force lifts the check for unsafe changes.
	Force bool
	// Hosts is the hosts' new MTU, if that is to change. Without an Interface, the administrator makes it permanent.
	Hosts Uplink
	// Devices stands in for Hosts.Interface where one name is not enough. If it is empty and not nil,
	// they are still to be found, and the plan is only for show.
	Devices HostDevices
	// FewestReboots merges rounds of reboots by pausing the pools.
	FewestReboots bool
	// Live changes the MTU of running pods in place, with no reboot. It does nothing to a plan that keeps the MTU.
	Live bool
	// Prove has the steps ask for measurements of the nodes. It is for a runner that can make them.
	Prove bool
	// ProofsLost is set if no record is left to say whether a workflow had proofs still to make.
	ProofsLost bool
	// Overruled is the cluster's own reading, where Facts.HostMTU is the administrator's word instead.
	Overruled *HostMTU
	Facts     Facts
}

// Facts is what a planner may know of the cluster.
type Facts struct {
	Platform configv1.PlatformType
	HostMTU  HostMTU
	// Published is the cluster config's status: what the machines were last told.
	Published configv1.NetworkStatus
	// NoMachineConfigOperator is set where nothing can reboot nodes, as on a hosted control plane.
	NoMachineConfigOperator bool
	// Encrypting is set while pod traffic is encrypted, whatever the specs say.
	Encrypting bool
	// LiveUnfinished is set if a live change has lost its workflow, so that pods may still be in one of its stages.
	LiveUnfinished bool
	// IPsecOnHosts is set if the MachineConfigs for IPsec exist.
	IPsecOnHosts bool
	// UserIPsec is set when the administrator's MachineConfigs stand in for ours.
	UserIPsec bool
	// ForeignIPsec names other people's MachineConfigs that install the ipsec extension.
	ForeignIPsec []string
	// Roles are those that a MachineConfig needs a copy for, to reach every machine.
	Roles []string
	// Uplink is the permanent host MTU that an earlier plan set.
	Uplink Uplink
	// Devices has all such settings. If it is nil, Uplink stands for every role.
	Devices HostDevices
	// Proxy is set if the cluster has a cluster-wide proxy.
	Proxy bool
	Now   time.Time
}

// HostMTU is the smallest host MTU known, and where that figure came from.
type HostMTU struct {
	// Value is 0 when nothing is known.
	Value  uint32    `json:"value"`
	Source string    `json:"source"`
	ReadAt time.Time `json:"readAt,omitzero"`
	// Unmeasured is set for a figure that an earlier plan aimed at. It counts as too old.
	Unmeasured bool `json:"-"`
}

// freshAt reports whether the figure may justify larger packets. One with no date is current.
func (h HostMTU) freshAt(now time.Time) bool {
	recent := h.ReadAt.IsZero() || now.Sub(h.ReadAt) < config.HostMTUFreshFor
	return h.Value != 0 && !h.Unmeasured && recent
}

// String gives the figure with its source. It holds a date and no age, so that it never changes.
func (h HostMTU) String() string {
	if h.ReadAt.IsZero() {
		return fmt.Sprintf("%d (from %s)", h.Value, h.Source)
	}
	return fmt.Sprintf("%d (from %s, read %s)", h.Value, h.Source, h.ReadAt.UTC().Format("2006-01-02 15:04 MST"))
}

func (f Facts) cluster() config.Cluster {
	return config.Cluster{Platform: f.Platform, HostMTU: f.HostMTU.Value}
}

// Refusal is the error for a change that has no safe path.
type Refusal struct {
	// Verdict is "invalid" or "unsafe".
	Verdict string  `json:"verdict"`
	Faults  []Fault `json:"errors"`
}

func (r *Refusal) Error() string {
	faults := make([]string, len(r.Faults))
	for i, fault := range r.Faults {
		faults[i] = fault.String()
	}
	return fmt.Sprintf("%s configuration: %s", r.Verdict, strings.Join(faults, "; "))
}

func refuse(verdict config.Verdict, field, format string, args ...any) error {
	return &Refusal{Verdict: string(verdict), Faults: []Fault{{Field: field, Message: fmt.Sprintf(format, args...)}}}
}
