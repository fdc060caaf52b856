package names

// A cause is one CamelCase word that says why something is blocked, refused or degraded.
// Causes appear as the reasons of conditions, in JSON and in metrics, so none is ever respelt.

// Causes of a block that never clears by itself, so that cnoctl stops waiting.
const (
	CauseInterrupted = "Interrupted"
	CauseStepRefused = "StepRefused"
)

// Causes of a wait that cnoctl resume ends.
const (
	CausePaused               = "Paused"
	CausePausedAfterStep      = "PausedAfterStep"
	CausePausedAfterPool      = "PausedAfterPool"
	CauseAwaitingConfirmation = "AwaitingConfirmation"
)

// Causes of other waits for a person.
const (
	CauseAwaitingApproval = "AwaitingApproval"
	CauseManualReboot     = "ManualReboot"
	CauseProofFailed      = "ProofFailed"
)

// Causes for which a cluster cannot make a change at all.
const (
	CauseRangeInUse   = "RangeInUse"
	CauseUnsupported  = "Unsupported"
	CauseUnknownField = "UnknownField"
	CauseEditDenied   = "EditDenied"
)

// Causes for which the network operator applies nothing.
const (
	CauseUnmanaged         = "Unmanaged"
	CauseOperatorDown      = "OperatorDown"
	CauseOperatorDegraded  = "OperatorDegraded"
	CauseAdditionalNetwork = "AdditionalNetwork"
)

// Causes for which the machines do not move.
const (
	CausePoolPaused        = "PoolPaused"        // someone else paused a pool
	CauseNodeUnavailable   = "NodeUnavailable"   // cordoned or NotReady, and not for an update
	CausePodNetworkDown    = "PodNetworkDown"    // a node rebooted for an MTU migration, and the plugin does not start
	CausePluginRestarted   = "PluginRestarted"   // ovnkube restarted in an MTU migration, on a node that has yet to reboot
	CauseDrainBlocked      = "DrainBlocked"      // a drain is overdue
	CauseNodeInNoPool      = "NodeInNoPool"      // the MCO will never update a Linux node
	CauseConfigNotSelected = "ConfigNotSelected" // a pool selects no config with the change
	CauseNodeDegraded      = "NodeDegraded"      // a node's daemon reports an error
	CauseRenderDegraded    = "RenderDegraded"    // a pool's configs cannot be merged
	CausePoolDegraded      = "PoolDegraded"      // a pool is degraded for another reason
	CauseTemplateFailing   = "TemplateFailing"   // the MCO cannot render its templates
	CauseNoPools           = "NoPools"           // no MCO manages the machines
	CauseRebootExempt      = "RebootExempt"      // a migration would be applied without a reboot
	CauseStalled           = "Stalled"           // nothing has moved, for no known reason
)

// Causes for which a live change of the MTU does not pass a barrier. A silent node is CauseNoAnswer.
const (
	CausePodsUnchanged    = "PodsUnchanged"    // the agent cannot bring some pods to the stage
	CausePluginNotReady   = "PluginNotReady"   // ovnkube-node is not back, or too many are away for another to restart
	CausePluginUnchanged  = "PluginUnchanged"  // ovnkube-node has restarted, and still has other figures
	CauseAgentUnavailable = "AgentUnavailable" // the agent's pods are refused, or have no image
)

// Causes for which our operator is degraded.
const (
	CauseUnreadableRecord      = "UnreadableRecord"
	CauseInvalidClusterConfig  = "InvalidClusterConfig"
	CauseInvalidOperatorConfig = "InvalidOperatorConfig"
	CauseNoOperatorConfig      = "NoOperatorConfig"
	CauseReconcileFailed       = "ReconcileFailed"
	CauseMachineConfig         = "MachineConfig"
	CauseInvalidStoredObjects  = "InvalidStoredObjects"
)

// Causes for which one of its small controllers fails.
const (
	CauseProxyStatusError       = "ProxyStatusError"
	CauseInvalidProxyConfig     = "InvalidProxyConfig"
	CauseIngressLabelError      = "IngressLabelError"
	CausePKIError               = "PKIError"
	CauseConfigMapUpdateFailure = "ConfigMapUpdateFailure"
	CauseTrustBundleError       = "TrustBundleError"
	CauseMTUProbeFailed         = "MTUProbeFailed"
	CauseSignerError            = "SignerError"
)

// Causes for which a change of add-ons waits or fails.
const (
	CauseNetworkMigration      = "NetworkMigration"
	CauseAlreadyInstalled      = "AlreadyInstalled"
	CauseFailedToDeleteObjects = "FailedToDeleteObjects"
)

// Causes that the preflight checks find.
const (
	CauseUpgradeUnderWay    = "UpgradeUnderWay"    // the cluster is between two releases
	CauseMissingPermission  = "MissingPermission"  // the user could not carry a change through
	CauseBudgetNeverAllows  = "BudgetNeverAllows"  // a disruption budget is at zero with every pod healthy
	CauseBudgetAtZero       = "BudgetAtZero"       // a disruption budget is at zero just now
	CauseSecondaryNetwork   = "SecondaryNetwork"   // an MTU migration leaves an attachment as it is
	CauseUserDefinedNetwork = "UserDefinedNetwork" // a user-defined network has an MTU of its own
	CauseWindowsNodes       = "WindowsNodes"       // the MCO does not manage some nodes
	CauseGuests             = "Guests"             // a live change does not reach into virtual machines
	CauseGitOpsOwner        = "GitOpsOwner"        // another tool may write our edits back
	CauseHostMTUUnknown     = "HostMTUUnknown"     // nothing shows the hosts' MTU
	CauseHostMTUOld         = "HostMTUOld"         // the reading is too old to justify an increase
	CauseWorkflowUnderWay   = "WorkflowUnderWay"   // one runs at a time
	CauseMigrationUnderWay  = "MigrationUnderWay"  // an MTU migration stands that no workflow is running
	CauseIPsecUnavailable   = "IPsecUnavailable"   // some hosts would not get the IPsec packages
	CauseIPsecUnproven      = "IPsecUnproven"      // some hosts may not run IPsec although their configs have it
	CauseVirtualAddresses   = "VirtualAddresses"   // the API and ingress addresses do not follow a stack conversion
	CauseHostNetworkPolicy  = "HostNetworkPolicy"  // NMState may hold the interface that br-ex will take
	CauseRunnerOnPodNetwork = "RunnerOnPodNetwork" // the in-cluster runner is cut off by the change
	CauseLiveMigration      = "LiveMigration"      // the stock operator is changing the plugin by itself
	CauseUnknownRelease     = "UnknownRelease"     // the cluster is newer than this program
	CauseNotChecked         = "NotChecked"         // an optional permission is missing
)

// Causes for which a change is refused before its preflight, or after it.
const (
	CauseOtherCluster   = "OtherCluster"   // it was saved for another cluster
	CausePlanChanged    = "PlanChanged"    // its plan is no longer the one that was saved
	CauseNotInstalled   = "NotInstalled"   // the network operator has accepted no configuration yet
	CauseClusterChanged = "ClusterChanged" // the cluster moved on between a reading and the write
)

// Passes reports whether a cause of refusal is expected to end with nobody's help.
func Passes(cause string) bool {
	switch cause {
	case CauseUpgradeUnderWay, CauseOperatorDown, CauseLiveMigration, CauseWorkflowUnderWay, CauseNotInstalled, CauseClusterChanged:
		return true
	}
	return false
}

// Causes that the MTU check finds.
const (
	CauseNoAnswer         = "NoAnswer"
	CausePodMTUDiffers    = "PodMTUDiffers"
	CausePodsIncompatible = "PodsIncompatible"
	CauseHostTooSmall     = "HostTooSmall"
	CauseHostMTUDiffers   = "HostMTUDiffers"
	CausePathTooSmall     = "PathTooSmall"
	CauseNoReply          = "NoReply"
)

// Causes that the host check finds.
const (
	CauseMaximumTooLow  = "MaximumTooLow"
	CauseMTUWillNotLast = "MTUWillNotLast"
	CauseLastingUnknown = "LastingUnknown"
	CauseNotProbed      = "NotProbed"
	CauseBridgeNotStock = "BridgeNotStock"
)

// Causes that the IPsec check finds.
const (
	CauseAssociationsMissing = "AssociationsMissing"
	CauseClearGeneve         = "ClearGeneve"
	CauseNoESPTraffic        = "NoESPTraffic"
	CauseNotCaptured         = "NotCaptured"
	CauseNoCertificate       = "NoCertificate"
	CauseCertificateExpired  = "CertificateExpired"
	CauseCertificateExpiring = "CertificateExpiring"
)
