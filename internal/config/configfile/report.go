package configfile

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/cnoctl/cnoctl/internal/config"
)

// report collects faults, warnings and notes, up to MaxFaults of each.
type report struct{ faults, warnings, notes []config.Fault }

func (r *report) refuse(field string, line position, format string, args ...any) {
	r.faults = appendFault(r.faults, field, line, format, args...)
}

func (r *report) warn(field string, line position, format string, args ...any) {
	r.warnings = appendFault(r.warnings, field, line, format, args...)
}

func (r *report) note(line position, format string, args ...any) {
	r.notes = appendFault(r.notes, "", line, format, args...)
}

func (r *report) full() bool { return len(r.faults) > MaxFaults }

func appendFault(list []config.Fault, field string, line position, format string, args ...any) []config.Fault {
	switch {
	case len(list) > MaxFaults:
		return list
	case len(list) == MaxFaults:
		return append(list, config.Fault{Message: fmt.Sprintf("there are more, but only the first %d are listed", MaxFaults)})
	}
	return append(list, config.Fault{Field: field, Message: withLine(fmt.Sprintf(format, args...), line)})
}

func withLine(message string, line position) string {
	if line == nowhere {
		return message
	}
	return fmt.Sprintf("%s (%s)", message, line)
}

func clip(text string) string {
	const longest = 64
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "..."
}

// printable quotes a file's name if a terminal might act on it.
func printable(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(name)
	}
	return name
}

// join extends a path, quoting a key that a terminal might act on or hide.
func join(path, key string) string {
	key = clip(key)
	if key == "" || strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		key = strconv.QuoteToASCII(key)
	}
	if path == "" {
		return key
	}
	return path + "." + key
}

// cutPath returns what follows parent in path, if path is parent or lies under it.
func cutPath(path, parent string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(path, parent)
	return rest, ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}
