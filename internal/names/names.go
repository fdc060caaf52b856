// Package names holds the object names and keys that several packages must agree on.
package names

// Where the operator runs and keeps its records.
const (
	Namespace        = "openshift-network-operator"
	AppliedConfigMap = "applied-cluster"
	AppliedKey       = "applied"
	CheckpointKey    = "workflow"
	JournalConfigMap = "network-workflow-journal"
	JournalKey       = "journal"
	BootsConfigMap   = "network-workflow-boots"
	HostMTUConfigMap = "mtu"
	HostMTUKey       = "mtu"
	// OperatorLease is the stock operator's too, so the two never run together.
	OperatorLease = "network-operator-lock"
	// RunnerLease is held by whoever advances workflows beside the stock operator.
	RunnerLease = "cnoctl-runner"
	// ChangesLease is held there by whoever runs NetworkChanges, and ChangesConfigMap lists those that have begun.
	ChangesLease     = "cnoctl-changes"
	ChangesConfigMap = "network-workflow-changes"
)

const (
	// Singleton is the name of both Network objects and of the other cluster-wide configs.
	Singleton = "cluster"
	// ClusterOperator is the one through which the network operator reports.
	ClusterOperator = "network"
	// FieldManager marks what we write on objects that users own.
	FieldManager = "cnoctl"
)

const (
	// ManagedLabel marks the operands we applied. Nothing else is ever pruned.
	ManagedLabel = "cnoctl.io/managed"
	// HashAnnotation is a digest of an operand as we last applied it.
	HashAnnotation = "cnoctl.io/hash"
	// AdoptedAnnotation marks an object that is still as stock applied it, with the digest of the one that we would apply.
	AdoptedAnnotation = "cnoctl.io/adopted"
	// ApproveAnnotation on the operator config approves the waiting workflow whose ID it holds.
	ApproveAnnotation = "cnoctl.io/approve"
	// PausedByAnnotation marks a machine config pool that we paused.
	PausedByAnnotation = "cnoctl.io/paused-by"
	// OperatorAnnotation on the ClusterOperator says that our operator runs the cluster.
	OperatorAnnotation = "cnoctl.io/operator"
	// NativeHolderSuffix ends the identity under which our operator holds its lease.
	NativeHolderSuffix = "_cnoctl"
)

// HostMTUMachineConfig names the MachineConfig that makes a role's host MTU permanent.
// It sorts after an administrator's usual one, and so wins.
func HostMTUMachineConfig(role string) string { return "99-" + role + "-cnoctl-host-mtu" }

// LiveMigrationAnnotation on the cluster config asks the stock operator to change the plugin live.
const LiveMigrationAnnotation = "network.openshift.io/network-type-migration"
