package machine

import (
	"testing"

	"github.com/looplab/fsm"

	"github.com/cnoctl/cnoctl/internal/testutil/golden"
)

func TestGeneratedDiagramMatchesTheTable(t *testing.T) {
	diagram, err := fsm.VisualizeForMermaidWithGraphType(newFSM(Pending, func(transition) bool { return true }), fsm.StateDiagram)
	if err != nil {
		t.Fatal(err)
	}
	golden.Section(t, "../docs/development/workflow.md", "```mermaid\n"+diagram+"```\n")
}
