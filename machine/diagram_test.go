package machine

import (
	"flag"
	"os"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/looplab/fsm"
)

var update = flag.Bool("update", false, "rewrite the diagram in docs")

func TestDiagramInDocsMatchesTheTable(t *testing.T) {
	const page = "../docs/workflow.md"
	diagram, err := fsm.VisualizeForMermaidWithGraphType(newFSM(Pending, func(transition) bool { return true }), fsm.StateDiagram)
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	block := regexp.MustCompile("(?s)```mermaid\n.*?```")
	if !block.Match(text) {
		t.Fatalf("%s has no mermaid block", page)
	}
	want := block.ReplaceAllLiteralString(string(text), "```mermaid\n"+diagram+"```")
	if *update {
		if err := os.WriteFile(page, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	if diff := cmp.Diff(want, string(text)); diff != "" {
		t.Errorf("%s is stale; run make docs:\n%s", page, diff)
	}
}
