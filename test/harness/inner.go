package harness

import (
	"os"
	"path/filepath"
	"testing"
)

// InnerPrograms returns the programs that run in process namespaces below this one.
func InnerPrograms(t *testing.T) (names []string) {
	own, err := os.Readlink("/proc/self/ns/pid")
	Must(t, err)
	dirs, err := filepath.Glob("/proc/[0-9]*")
	Must(t, err)
	for _, dir := range dirs {
		// Both fail for a process that has ended.
		namespace, _ := os.Readlink(dir + "/ns/pid")
		if program, err := os.Readlink(dir + "/exe"); err == nil && namespace != own {
			names = append(names, filepath.Base(program))
		}
	}
	return names
}
