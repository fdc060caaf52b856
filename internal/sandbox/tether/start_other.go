//go:build !linux

package tether

import "os/exec"

// Start is cmd.Start. Only Linux can kill a child when its parent ends.
func Start(cmd *exec.Cmd) error { return cmd.Start() }
