//go:build dataplane && linux

package dataplane_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cnoctl/cnoctl/test/dataplane/cluster"
	h "github.com/cnoctl/cnoctl/test/harness"
)

var victimLogs = flag.String("victim", "", "be the lab that another one kills, with logs in this folder")

// traces is where a lab could leave something. A namespace outlives its processes only as a mount.
func traces(t *testing.T) (all []string) {
	for _, table := range []string{"/proc/self/mountinfo", "/proc/self/net/if_inet6", "/proc/self/net/route"} {
		text, err := os.ReadFile(table)
		h.Must(t, err)
		all = append(all, string(text))
	}
	files, err := filepath.Glob(os.TempDir() + "/*")
	h.Must(t, err)
	return append(all, files...)
}

func TestAKilledLabLeavesNothingBehind(t *testing.T) {
	if *victimLogs != "" {
		// It runs no command, so cnoctl need not be built.
		cluster.New(t, cluster.Options{Programs: *programs, Cnoctl: "/bin/false", Logs: *victimLogs}).Operate(nil)
		time.Sleep(time.Hour)
	}
	t.Run("killed", func(sub *testing.T) {
		logs := sub.ArtifactDir()
		before := traces(sub)
		inner := h.Launch(sub, nil, "/proc/self/exe", "-test.run", t.Name(), "-victim", logs, "-programs", *programs)
		if !h.Poll(func() bool { return inner.Ended() || slices.Contains(h.InnerPrograms(sub), "ovn-northd") }) || inner.Ended() {
			sub.Fatalf("the lab never ran a pod\n%s", fmt.Sprint(&inner.Stdout, &inner.Stderr))
		}
		h.Contains(sub, strings.Join(h.InnerPrograms(sub), " "), "etcd", "kube-apiserver", "kube-controller-manager", "ovs-vswitchd")

		inner.Kill()
		if !h.Poll(func() bool { return len(h.InnerPrograms(sub)) == 0 }) {
			sub.Errorf("still running: %v", h.InnerPrograms(sub))
		}
		h.Equal(sub, "mounts, links and temporary files", traces(sub), before)
	})
}
