package names

// The network add-ons.
const (
	// AddonsNamespace holds every add-on, their record, and the operator where it runs for them alone.
	AddonsNamespace = "cluster-network-addons"
	// AddonsRecord is the ConfigMap with the applied add-ons and their workflows.
	AddonsRecord = "network-addons-workflow"
	// AddonsLease is held by an operator that runs the add-ons alone.
	AddonsLease = "network-addons-lock"
	// AddonsLabelValue is ManagedLabel's value on the add-ons' objects. The network's have "true".
	AddonsLabelValue = "addons"
	// MACRangeConfigMap gives KubeMacPool its range, under the two keys that follow.
	MACRangeConfigMap = "kubemacpool-mac-range-config"
	MACRangeStartKey  = "RANGE_START"
	MACRangeEndKey    = "RANGE_END"
)
