package names

import (
	"fmt"
	"regexp"
)

// ExternalBridge is the Open vSwitch bridge that holds a node's address.
const ExternalBridge = "br-ex"

// AutoUplink stands for whatever is under br-ex on each node.
const AutoUplink = "auto"

// A device's name goes into a path and an INI file, so nothing that means something there may be in it.
var deviceName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,14}$`)

// CheckUplink rejects a name that no device under br-ex can have.
func CheckUplink(name string) error {
	if !deviceName.MatchString(name) {
		return fmt.Errorf("%q is no interface name: up to 15 letters, digits, dots, hyphens and underscores", name)
	}
	switch name {
	case ExternalBridge:
		return fmt.Errorf("%s takes its MTU from the device under it at each boot; name that, or give auto in its place", name)
	case "lo", "br-ex1", "br-int", "ovs-system", "ovn-k8s-mp0", "genev_sys_6081":
		return fmt.Errorf("%s is not under br-ex; name the device that is, or give auto in its place", name)
	}
	return nil
}
