// Package version says which build this is.
package version

import "runtime/debug"

// stamp is set by the linker.
var stamp string

// String returns the stamped version, or the module's after go install.
func String() string {
	if stamp != "" {
		return stamp
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
