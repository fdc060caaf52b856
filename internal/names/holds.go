package names

// UpgradeHold is the ClusterOperator that holds cluster upgrades back while a workflow reboots nodes beside stock.
const UpgradeHold = "cnoctl"

// RequestedHold reports whether a cause is a wait that someone asked for, and so is no block.
func RequestedHold(cause string) bool {
	return cause == CausePaused || cause == CausePausedAfterStep || cause == CausePausedAfterPool
}
