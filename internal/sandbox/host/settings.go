package host

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

const (
	confDir    = "/etc/NetworkManager/conf.d"
	profileDir = "/etc/NetworkManager/system-connections"
	// lastSection is consulted after all others, wherever it stands.
	lastSection = "connection"
)

// Settings are what NetworkManager's files say about MTUs.
type Settings struct {
	defaults []Default
	// profiles has the MTU that a keyfile gives each device.
	profiles map[string]int
}

// Default is a section of connection defaults that bears on the MTU.
type Default struct {
	File, Section string
	// Match is its match-device, or empty for every device.
	Match string
	// MTU is zero if it sets none.
	MTU int
	// Stop is true if no other section is consulted for a device that it matches.
	Stop bool
}

type section struct {
	file, name string
	keys       map[string]string
}

// IsSetting reports whether NetworkManager reads the file at a path.
func IsSetting(file string) bool {
	return path.Dir(file) == confDir && path.Ext(file) == ".conf" || path.Dir(file) == profileDir
}

// ParseSettings reads NetworkManager's files, given by path.
func ParseSettings(files map[string]string) Settings {
	s := Settings{profiles: map[string]int{}}
	var defaults []section
	for _, file := range slices.Sorted(maps.Keys(files)) {
		sections := parseKeyFile(file, files[file])
		switch {
		case !IsSetting(file):
		case path.Dir(file) == profileDir:
			mtu := cmp.Or(valueIn(sections, "ethernet", "mtu"), valueIn(sections, "802-3-ethernet", "mtu"))
			s.profiles[valueIn(sections, "connection", "interface-name")] = number(mtu)
		case valueIn(sections, ".config", "enable") != "false":
			defaults = withLaterFile(defaults, sections)
		}
	}
	if i := indexOf(defaults, lastSection); i >= 0 {
		last := defaults[i]
		defaults = append(slices.Delete(defaults, i, i+1), last)
	}
	for _, next := range defaults {
		match, limited := next.keys["match-device"]
		d := Default{
			File: next.file, Section: next.name, Match: match, MTU: number(next.keys["ethernet.mtu"]),
			Stop: slices.Contains([]string{"yes", "true", "on", "1"}, next.keys["stop-match"]),
		}
		matchesNothing := limited && match == ""
		if !matchesNothing && (d.MTU != 0 || d.Stop) {
			s.defaults = append(s.defaults, d)
		}
	}
	return s
}

// withLaterFile puts a file's sections ahead of the earlier files'. One with a name in use changes that one's keys.
func withLaterFile(defaults, sections []section) []section {
	var added []section
	for _, next := range sections {
		if i := indexOf(defaults, next.name); i >= 0 {
			defaults[i].file = next.file
			maps.Copy(defaults[i].keys, next.keys)
		} else if strings.HasPrefix(next.name, lastSection) {
			added = append(added, next)
		}
	}
	return append(added, defaults...)
}

// defaultMTU returns what conf.d gives a device, or zero.
func (s Settings) defaultMTU(device Device) int {
	for _, d := range s.defaults {
		if d.Match == "" || matches(d.Match, device) {
			return d.MTU
		}
	}
	return 0
}

// matches reads NetworkManager's device list format. A list of exceptions alone matches every other device.
func matches(list string, device Device) bool {
	var wanted, found, excepts bool
	for _, spec := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ';' }) {
		spec, isException := strings.CutPrefix(strings.TrimSpace(spec), "except:")
		switch {
		case spec == "":
		case isException && matchesOne(spec, device):
			return false
		case isException:
			excepts = true
		default:
			wanted, found = true, found || matchesOne(spec, device)
		}
	}
	return found || excepts && !wanted
}

func matchesOne(spec string, device Device) bool {
	pattern, byName := strings.CutPrefix(spec, "interface-name:")
	if !byName {
		return spec == "*" || spec == device.Name || spec == "type:"+string(device.Kind)
	}
	if literal, exact := strings.CutPrefix(pattern, "="); exact {
		return literal == device.Name
	}
	// Only * and ? are special.
	pattern = strings.NewReplacer(`[`, `\[`, `\`, `\\`).Replace(strings.TrimPrefix(pattern, "~"))
	matched, err := path.Match(pattern, device.Name)
	return matched && err == nil
}

func parseKeyFile(file, text string) []section {
	var sections []section
	var keys map[string]string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		key, value, isKey := strings.Cut(line, "=")
		switch {
		case strings.HasPrefix(line, "#"):
		case strings.HasPrefix(line, "["):
			name := strings.Trim(line, "[]")
			if indexOf(sections, name) < 0 {
				sections = append(sections, section{file: file, name: name, keys: map[string]string{}})
			}
			keys = sections[indexOf(sections, name)].keys
		case isKey && keys != nil:
			keys[strings.TrimSpace(key)] = strings.TrimSpace(value)
		}
	}
	return sections
}

func indexOf(sections []section, name string) int {
	return slices.IndexFunc(sections, func(s section) bool { return s.name == name })
}

func valueIn(sections []section, name, key string) string {
	if i := indexOf(sections, name); i >= 0 {
		return sections[i].keys[key]
	}
	return ""
}

// number returns zero for what is not one, which NetworkManager ignores too.
func number(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0
	}
	return n
}
