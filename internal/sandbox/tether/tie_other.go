//go:build !unix

package tether

// Tie leaves the programs as they are, since this system has no named pipe to watch from a shell.
func Tie(_ string, programs ...string) (Tether, error) { return loose(programs), nil }
