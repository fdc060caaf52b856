//go:build linux

package lab

import (
	"testing"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// ExpectSteady requires that a device has an MTU, and that none of its routes, in any table, has one of its own.
func (ns Namespace) ExpectSteady(t testing.TB, whose, device string, mtu int) {
	t.Helper()
	var link netlink.Link
	var routes []netlink.Route
	err := ns.Do(func() (err error) {
		if link, err = netlink.LinkByName(device); err != nil {
			return err
		}
		everyTable := &netlink.Route{LinkIndex: link.Attrs().Index, Table: unix.RT_TABLE_UNSPEC}
		routes, err = netlink.RouteListFiltered(netlink.FAMILY_ALL, everyTable, netlink.RT_FILTER_OIF|netlink.RT_FILTER_TABLE)
		return err
	})
	if err != nil {
		t.Errorf("reading %s of %s: %v", device, whose, err)
		return
	}
	if link.Attrs().MTU != mtu {
		t.Errorf("%s of %s has MTU %d, want %d", device, whose, link.Attrs().MTU, mtu)
	}
	for _, route := range routes {
		if route.MTU != 0 {
			t.Errorf("%s of %s has a route to %s of MTU %d", device, whose, route.Dst, route.MTU)
		}
	}
}
