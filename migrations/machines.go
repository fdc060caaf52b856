package migrations

import "reflect"

// Machines is what every node's running configuration must carry. A field left
// at its zero value is not tested.
type Machines struct {
	// MTUMigration asks for the migration unit with exactly these numbers.
	MTUMigration *MTUNumbers `json:"mtuMigration,omitempty"`
	// NoMTUMigration asks that no migration unit is left, whatever its numbers.
	NoMTUMigration bool `json:"noMTUMigration,omitempty"`
	// IPsec asks for host support to be present or gone.
	IPsec HostSupport `json:"ipsec,omitempty"`
	// DualStack asks for kubelets configured for two address families, or for one.
	DualStack *bool `json:"dualStack,omitempty"`
	// NetworkType asks for host networking set up for this plugin.
	NetworkType string `json:"networkType,omitempty"`
	// Files asks for host files with exactly these contents.
	Files []HostFile `json:"files,omitempty"`
	// NoFiles asks that no host file has this path together with these contents.
	NoFiles []HostFile `json:"noFiles,omitempty"`
}

// IsZero reports whether nothing is asked of the machines.
func (m Machines) IsZero() bool { return reflect.ValueOf(m).IsZero() }

// MTUNumbers are the values of a migration that reach the hosts.
type MTUNumbers struct {
	NetworkTo uint32 `json:"networkTo"`
	MachineTo uint32 `json:"machineTo"`
	// MachineFrom is zero when the migration leaves it unset.
	MachineFrom uint32 `json:"machineFrom,omitempty"`
}

// HostSupport is a state of the hosts' IPsec packages.
type HostSupport string

const (
	// HostSupportPresent means the ipsec extension is installed.
	HostSupportPresent HostSupport = "Present"
	// HostSupportGone means the ipsec extension is not installed.
	HostSupportGone HostSupport = "Gone"
	// HostSupportUnitPresent means the operator's own unit is installed too. It is
	// the only proof of our MachineConfigs where someone else's has the extension.
	HostSupportUnitPresent HostSupport = "UnitPresent"
	// HostSupportUnitGone means the operator's own unit is gone; the extension may stay.
	HostSupportUnitGone HostSupport = "UnitGone"
)

// HostFile is a file that a MachineConfig puts on the hosts.
type HostFile struct {
	Path     string `json:"path"`
	Contents string `json:"contents"`
	// Role limits what is asked to the pools that take that role's MachineConfigs. If it is empty, all are meant.
	Role string `json:"role,omitempty"`
}
