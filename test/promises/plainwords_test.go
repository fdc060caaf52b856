package promises_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// privateWord matches the terms that mean something only to a reader of this code.
var privateWord = regexp.MustCompile(`(?i:\b(operands?|fenced?|ledger|checkpoints?|hops?|sweeps?|caps?|` +
	`(its|every|next) pass|(the|a) (stock|native)|runner's lease)\b)|\b(RollingOut|WaitingForMachines)\b`)

// privateWordsIn returns the private terms in a file's sentences. Keys, names and scripts are no sentences.
func privateWordsIn(t *testing.T, path string, source any) (found []string) {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), path, source, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	ast.Inspect(file, func(node ast.Node) bool {
		if literal, is := node.(*ast.BasicLit); is && literal.Kind == token.STRING {
			text, _ := strconv.Unquote(literal.Value) // the parser has accepted it
			if strings.Contains(text, " ") && !strings.Contains(text, "\n") {
				found = append(found, privateWord.FindAllString(text, -1)...)
			}
		}
		return true
	})
	return found
}

func TestMessagesUseTheAdministratorsWords(t *testing.T) {
	const control = `package p; const message, key = "every operand to be applied", "cnoctl.io/fence" // a sweep`
	if found := privateWordsIn(t, "control.go", control); len(found) != 1 || found[0] != "operand" {
		t.Fatalf("found %q in %s", found, control)
	}
	for _, folder := range strings.Fields(`migrations phases status internal/addons internal/checks internal/cli/control
		internal/cli/ui internal/cluster internal/config internal/driver internal/mco internal/workflow`) {
		err := filepath.WalkDir("../../"+folder, func(path string, _ fs.DirEntry, err error) error {
			if err == nil && strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
				if found := privateWordsIn(t, path, nil); len(found) > 0 {
					t.Errorf("a message in %s says %q; use words that an administrator knows", path, found)
				}
			}
			return err
		})
		if err != nil {
			t.Error(err)
		}
	}
}
