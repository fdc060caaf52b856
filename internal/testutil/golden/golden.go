// Package golden compares generated text with the copy in the repository, or rewrites that copy under -update.
package golden

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite generated files")

// File checks that a file holds exactly this text.
func File(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	if diff := cmp.Diff(want, read(t, path)); diff != "" {
		t.Errorf("%s is stale; run make docs:\n%s", path, diff)
	}
}

// Frozen is File for text that may never change: -update only creates it. why says what to do instead.
func Frozen(t *testing.T, path, want, why string) {
	t.Helper()
	if _, err := os.Stat(path); err != nil {
		File(t, path, want)
	} else if diff := cmp.Diff(read(t, path), want); diff != "" {
		t.Errorf("%s no longer holds; %s:\n%s", path, why, diff)
	}
}

// Section checks the part of a Markdown page between <!-- generated --> and <!-- end -->.
func Section(t *testing.T, path, want string) {
	t.Helper()
	const begin, end = "<!-- generated -->\n", "<!-- end -->\n"
	before, rest, _ := strings.Cut(read(t, path), begin)
	_, after, found := strings.Cut(rest, end)
	if !found {
		t.Fatalf("%s has no generated section", path)
	}
	File(t, path, before+begin+want+end+after)
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
