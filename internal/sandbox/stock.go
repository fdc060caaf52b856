package sandbox

import (
	"context"

	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
	"github.com/cnoctl/cnoctl/internal/sandbox/stockmodel"
)

// StockPoint is a place in a pass of the stock model.
type StockPoint = stockmodel.Point

// The places at which the stock model can be held, in order.
const (
	StockBeforePass    = stockmodel.BeforePass
	StockBeforeApplied = stockmodel.BeforeApplied
	StockBeforeConfig  = stockmodel.BeforeConfig
	StockBeforeStatus  = stockmodel.BeforeStatus
)

func (c *Cluster) withStock(change func(*stockmodel.Model)) {
	c.set(func(*sim.Switches) { change(c.model()) })
}

func (c *Cluster) model() *stockmodel.Model {
	if c.stock == nil {
		panic("this cluster was started without Options.StockModel")
	}
	return c.stock
}

// KillStock ends the stock model as SIGKILL would, leaving its Lease to run out.
func (c *Cluster) KillStock() { c.withStock((*stockmodel.Model).Kill) }

// ReviveStock starts a new stock process, which first waits out the old Lease.
func (c *Cluster) ReviveStock() { c.withStock((*stockmodel.Model).Revive) }

// ExpireStockLease backdates the Lease of a killed stock model, so that it has run out.
func (c *Cluster) ExpireStockLease(ctx context.Context) (err error) {
	c.withStock(func(m *stockmodel.Model) { err = m.ExpireLease(ctx) })
	return err
}

// HoldStock stops passes at a point, in place of any earlier hold. The Lease
// and the conditions are still kept.
func (c *Cluster) HoldStock(at StockPoint) { c.withStock(func(m *stockmodel.Model) { m.Hold(at) }) }

// ReleaseStock undoes HoldStock.
func (c *Cluster) ReleaseStock() { c.HoldStock("") }

// StockHeld reports whether a pass is waiting at the point given to HoldStock.
func (c *Cluster) StockHeld() bool { return c.model().Held() }

// StockPasses counts the passes that have ended, failed ones included.
func (c *Cluster) StockPasses() int { return c.model().Passes() }

// StockIdle reports whether no pass was under way or due when the model last looked.
func (c *Cluster) StockIdle() bool { return c.model().Idle() }
