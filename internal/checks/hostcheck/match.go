package hostcheck

import (
	"path"
	"strings"
)

// match is the outcome of a match-device list, in order of strength.
type match int

const (
	noMatch match = iota
	// mayMatch stands for a test of something that the script does not read.
	mayMatch
	isMatch
)

func matchIf(condition bool) match {
	if condition {
		return isMatch
	}
	return noMatch
}

// matchDevice evaluates a device list as NetworkManager.conf(5) describes it.
func matchDevice(list string, d *Device) match {
	wanted, excepted, onlyExceptions := noMatch, noMatch, true
	for spec := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ';' }) {
		spec = strings.TrimSpace(spec)
		tag, rest, _ := strings.Cut(spec, ":")
		switch {
		case spec == "":
		case strings.EqualFold(tag, "except"):
			excepted = max(excepted, matchTagged(rest, d))
		default:
			// Outside an exception, a bare name or MAC address serves too.
			bare := matchIf(spec == d.Name || strings.EqualFold(spec, d.MAC))
			wanted, onlyExceptions = max(wanted, matchTagged(spec, d), bare), false
		}
	}
	if onlyExceptions {
		wanted = isMatch
	}
	return min(wanted, isMatch-excepted)
}

func matchTagged(spec string, d *Device) match {
	tag, value, _ := strings.Cut(spec, ":")
	switch strings.ToLower(tag) {
	case "*":
		return isMatch
	case "interface-name":
		if name, literal := strings.CutPrefix(value, "="); literal {
			return matchIf(name == d.Name)
		}
		// Only * and ? are special to NetworkManager.
		pattern := strings.NewReplacer(`\`, `\\`, `[`, `\[`).Replace(strings.TrimPrefix(value, "~"))
		matched, err := path.Match(pattern, d.Name)
		return matchIf(err == nil && matched)
	case "type":
		if d.Kind == OVS {
			return matchIf(value == "ovs-interface")
		}
		return matchIf(value == d.Kind)
	case "mac":
		return matchIf(strings.EqualFold(value, d.MAC))
	case "driver":
		driver, _, hasVersion := strings.Cut(value, "/")
		if driver == d.Driver && hasVersion {
			return mayMatch
		}
		return matchIf(driver == d.Driver)
	case "s390-subchannels", "dhcp-plugin":
		return mayMatch
	}
	return noMatch
}
