package pluginprobe

import (
	"errors"
	"io/fs"
	"net"
	"path"
	"slices"
	"strconv"
	"strings"
)

// StateDir is where NetworkManager keeps a file for each device, named by its index.
const StateDir = "/run/NetworkManager/devices"

// Interfaces is what NetworkManager does with the plugin's interfaces on one host.
type Interfaces struct {
	Matched int `json:"matched"`
	// Managed names the first few of them that it manages.
	Managed []string `json:"managed,omitempty"`
}

const maxManaged = 20

// Inspect looks up the links whose names match a pattern in state, which is StateDir.
func Inspect(links []net.Interface, patterns []string, state fs.FS) (*Interfaces, error) {
	if _, err := fs.Stat(state, "."); err != nil {
		return nil, err
	}
	found := &Interfaces{}
	for _, link := range links {
		if !slices.ContainsFunc(patterns, func(pattern string) bool {
			matches, err := path.Match(pattern, link.Name)
			return err == nil && matches
		}) {
			continue
		}
		found.Matched++
		text, err := fs.ReadFile(state, strconv.Itoa(link.Index))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if slices.Contains(strings.Fields(string(text)), "managed=true") && len(found.Managed) < maxManaged {
			found.Managed = append(found.Managed, link.Name)
		}
	}
	return found, nil
}

// MTUOf returns the MTU of the link that has an address, or 0.
func MTUOf(links []net.Interface, address net.IP) (int, error) {
	for _, link := range links {
		addresses, err := link.Addrs()
		if err != nil {
			return 0, err
		}
		for _, each := range addresses {
			if network, ok := each.(*net.IPNet); ok && network.IP.Equal(address) {
				return link.MTU, nil
			}
		}
	}
	return 0, nil
}
