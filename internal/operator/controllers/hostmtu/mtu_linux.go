package hostmtu

import (
	"errors"
	"fmt"
	"slices"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// HostMTU returns the smallest MTU among the links of this machine's default routes.
func HostMTU() (int, error) {
	routes, err := netlink.RouteList(nil, netlink.FAMILY_ALL)
	if err != nil {
		return 0, fmt.Errorf("listing routes: %w", err)
	}
	var mtus []int
	for _, route := range routes {
		for _, index := range defaultLinks(route) {
			link, err := netlink.LinkByIndex(index)
			if err != nil {
				return 0, fmt.Errorf("reading link %d of a default route: %w", index, err)
			}
			mtus = append(mtus, link.Attrs().MTU)
		}
	}
	if len(mtus) == 0 {
		return 0, errors.New("this machine has no default route")
	}
	return slices.Min(mtus), nil
}

// defaultLinks returns the links that a default route leaves by, and none for another route.
func defaultLinks(route netlink.Route) []int {
	// An unreachable default route is listed on the loopback link.
	if route.Type != unix.RTN_UNICAST {
		return nil
	}
	isDefault := route.Dst == nil || slices.Max(route.Dst.Mask) == 0
	if !isDefault {
		return nil
	}
	links := []int{route.LinkIndex}
	for _, hop := range route.MultiPath {
		links = append(links, hop.LinkIndex)
	}
	return slices.DeleteFunc(links, func(index int) bool { return index == 0 })
}
