//go:build unix

// Package transcripts_test writes the output in the manual's transcripts, and fails when it is stale.
//
// A transcript is a console block that follows a marker:
//
//	<!-- transcript: CLUSTER [OPTION...] -->
//
// CLUSTER is a key of clusters, which starts a new one, or "continued" for that of the page's last block.
// The options are:
//
//	runner         the in-cluster runner is installed first
//	after=9h       that much time passes first
//	interrupt=20m  Ctrl-C ends the first command after that long
//	glimpse=20m    the same, but the block shows the screen as it was before Ctrl-C
//	exit=3         the first command ends with that status; any other must end with 0
//
// A line that begins with "$ " is a command of cnoctl. It may have single quotes, go on after a backslash,
// and end in "> FILE". A question is answered with y. To leave output out, replace it with a line "...".
//
// The real command line runs on a terminal of 80 columns, against the simulator in memory. Both are on the
// clock of package synctest, so hours take seconds, and every run prints the same times. No output is edited.
package transcripts_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/cnoctl/cnoctl/internal/testutil/golden"
)

func TestMain(m *testing.M) {
	time.Local = time.UTC
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	utilruntime.ErrorHandlers = nil // one of them sleeps by the difference between the real clock and ours
	os.Exit(m.Run())
}

func TestGeneratedTranscripts(t *testing.T) {
	root, err := filepath.Abs("../..")
	must(t, err)
	found := 0
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/*/*.md"} {
		paths, err := filepath.Glob(filepath.Join(root, pattern))
		must(t, err)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			must(t, err)
			if !strings.Contains(string(text), "\n"+markerStart) {
				continue
			}
			found++
			t.Run(strings.TrimPrefix(path, root+"/"), func(t *testing.T) {
				if fresh := regenerate(t, root, string(text)); !t.Failed() {
					golden.File(t, path, fresh)
				}
			})
		}
	}
	if found == 0 {
		t.Error("the manual has no transcript")
	}
}

// regenerate returns a page with the output that its commands give now.
func regenerate(t *testing.T, root, text string) string {
	p, err := parsePage(text)
	must(t, err)
	for rest := p.blocks; len(rest) > 0; {
		end := 1 + slices.IndexFunc(rest[1:], func(b *block) bool { return b.cluster != continued })
		if end == 0 {
			end = len(rest)
		}
		t.Run(rest[0].cluster, func(t *testing.T) {
			screen := openTerminal(t)
			synctest.Test(t, func(t *testing.T) { play(t, root, screen, rest[:end]) })
		})
		rest = rest[end:]
	}
	return p.String()
}

// play runs blocks on one cluster.
func play(t *testing.T, root string, screen *terminal, blocks []*block) {
	w := newWorld(t, blocks[0].cluster)
	enterScratchFolder(t, root) // only now, since an older release's CRD is found through the module
	for _, b := range blocks {
		if b.runner {
			w.installRunner()
		}
		w.pass(b.after)
		for i, c := range b.commands {
			var end ending
			if i == 0 {
				end = b.ending
			}
			c.output = elideLike(c.output, screen.run(w, c, end))
		}
	}
	if violations := w.Violations(); len(violations) > 0 {
		t.Errorf("these commands would harm a real cluster: %v", violations)
	}
}

// enterScratchFolder lets commands read the files of a release, and write their own beside them.
func enterScratchFolder(t *testing.T, root string) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"docs", "manifests", "sample-config.yaml", "sample-addons.yaml"} {
		must(t, os.Symlink(filepath.Join(root, name), name))
	}
	must(t, os.WriteFile("kubeconfig", []byte(kubeconfig), 0o600))
	t.Setenv("KUBECONFIG", "kubeconfig")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
