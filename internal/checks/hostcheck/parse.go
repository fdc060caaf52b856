package hostcheck

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// attributes are the key=value fields of a line. The first value that cannot be read is kept in err.
type attributes struct {
	values map[string]string
	err    error
}

func attributesOf(fields []string) *attributes {
	a := &attributes{values: map[string]string{}}
	for _, field := range fields {
		key, encoded, _ := strings.Cut(field, "=")
		value, err := url.PathUnescape(encoded)
		a.values[key], a.err = value, errors.Join(a.err, err)
	}
	return a
}

func (a *attributes) number(key string) int {
	if a.values[key] == "" {
		return 0
	}
	n, err := strconv.ParseUint(a.values[key], 10, 31)
	a.err = errors.Join(a.err, err)
	return int(n)
}

// parse reads what hosts.sh wrote, which must have a path to each of the peers: node names by address.
func parse(lines [][]string, peers map[string]string) (*Host, []Path, error) {
	host := &Host{}
	var paths []Path
	for _, fields := range lines {
		var understood bool
		if len(fields) == 3 && fields[0] == "path" {
			carries, err := strconv.Atoi(fields[2])
			paths = append(paths, Path{To: peers[fields[1]], Carries: carries})
			understood = err == nil && peers[fields[1]] != ""
		} else {
			understood = len(fields) > 1 && host.read(fields[0], fields[1:])
		}
		if !understood {
			return nil, nil, fmt.Errorf("reported %.60q, which is not a measurement", strings.Join(fields, " "))
		}
	}
	if len(paths) != len(peers) || !host.whole() {
		return nil, nil, errors.New("left an incomplete report")
	}
	host.Uplinks = host.Top().Lower
	if host.Bridge == NoBridge {
		host.Uplinks = []string{host.Top().Name}
	}
	host.resolve()
	slices.SortFunc(paths, func(a, b Path) int { return strings.Compare(a.To, b.To) })
	return host, paths, nil
}

// read takes in one line, and reports whether it made sense.
func (h *Host) read(word string, rest []string) bool {
	switch word {
	case "bridge":
		h.Bridge = Bridge(rest[0])
		return slices.Contains([]Bridge{ConfigureOVS, NMState, OtherBridge, NoBridge}, h.Bridge)
	case "migration":
		target, err := strconv.Atoi(rest[0])
		h.MigratingTo = target
		return err == nil
	case "others":
		h.Others = []string{}
		if rest[0] != "-" {
			h.Others = strings.Split(rest[0], ",")
		}
		return true
	case "unread":
		h.Unread = strings.Join(rest, " ")
		return true
	case "device":
		return h.readDevice(rest[0], attributesOf(rest[1:]))
	case "profile":
		return h.readProfile(rest[0], attributesOf(rest[1:]))
	case "default":
		a := attributesOf(rest)
		h.Defaults = append(h.Defaults, Default{
			File: a.values["file"], Section: a.values["section"], Match: a.values["match"],
			MTU: a.number("mtu"), Stop: a.values["stop"] == "yes",
		})
		return a.err == nil
	}
	return false
}

func (h *Host) readDevice(name string, a *attributes) bool {
	device := Device{
		Name: name, Kind: a.values["kind"], MTU: a.number("mtu"), MaxMTU: a.number("max"),
		LeaseMTU: a.number("lease"), BootMTU: a.number("boot"), OriginalMTU: a.number("original"),
		Driver: a.values["driver"], MAC: a.values["mac"],
	}
	if lower := a.values["lower"]; lower != "" {
		device.Lower = strings.Split(lower, ",")
	}
	isNew := h.Device(name) == nil
	h.Devices = append(h.Devices, device)
	return a.err == nil && device.MTU > 0 && isNew
}

func (h *Host) readProfile(name string, a *attributes) bool {
	device := h.Device(name)
	if device == nil {
		return false
	}
	device.Profile = &Profile{
		Name: a.values["name"], Store: Store(a.values["store"]), MTU: a.number("mtu"), DHCP: a.values["dhcp"] == "yes",
	}
	return a.err == nil && slices.Contains([]Store{OnDisk, FromKernel, InMemory}, device.Profile.Store)
}

// whole reports whether the devices are all there, and hang from the first with no loop.
func (h *Host) whole() bool {
	if h.Bridge == "" || len(h.Devices) == 0 {
		return false
	}
	reached := map[string]bool{}
	var descend func(name string, above []string) bool
	descend = func(name string, above []string) bool {
		device := h.Device(name)
		if device == nil || slices.Contains(above, name) {
			return false
		}
		reached[name] = true
		above = append(slices.Clone(above), name)
		return !slices.ContainsFunc(device.Lower, func(lower string) bool { return !descend(lower, above) })
	}
	hasUplink := h.Bridge == NoBridge || len(h.Top().Lower) > 0
	return hasUplink && descend(h.Top().Name, nil) && len(reached) == len(h.Devices)
}
