//go:build !linux

package hostmtu

import "errors"

// HostMTU works only on Linux.
func HostMTU() (int, error) { return 0, errors.New("the MTU can be probed only on Linux") }
