package harness

import "time"

// BesideModel puts a model of stock in the place of our operator. It has no timer, so only an edit or our waking moves it.
func (o Options) BesideModel() Options {
	o.Uninstalled, o.Cluster.StockModel = true, true
	o.Cluster.Delays.StockResync, o.Cluster.Delays.StockLease = 24*time.Hour, 24*time.Hour
	return o
}

// AwaitModel returns once the model of stock has installed the network, and has nothing left to do.
func (w *World) AwaitModel() {
	w.t.Helper()
	w.AwaitCondition("Available", "True")
	w.Eventually("stock has installed the network", func() bool {
		return w.ClusterConfig().Status.ClusterNetworkMTU != 0 && w.StockIdle() && w.Condition("Progressing").Status == "False"
	})
}
