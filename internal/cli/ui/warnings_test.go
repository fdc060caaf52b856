package ui

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/checks/preflight"
	"github.com/cnoctl/cnoctl/internal/names"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
)

func TestGoodNewsIsNoWarning(t *testing.T) {
	var out strings.Builder
	Plan{Warnings: []string{"traffic is lost", names.UntouchedNodesStayUp}}.Print(&out, 0, rt.Now())
	if want := "Note: " + names.UntouchedNodesStayUp + "\nWarning: traffic is lost\n"; !strings.HasSuffix(out.String(), want) {
		t.Errorf("got:\n%s", &out)
	}
}

func TestAPlanShowsEverySortOfWarningHoweverManyThereAreOfOne(t *testing.T) {
	var warnings []string
	for i := range 500 {
		warnings = append(warnings, fmt.Sprintf("spec.additionalNetworks[%d]: %q has no type", i, strings.Repeat("n", i%7)))
	}
	var out strings.Builder
	Plan{Warnings: append(warnings, "traffic is lost")}.Print(&out, 0, rt.Now())
	if !strings.HasSuffix(out.String(), "and 480 more\nWarning: traffic is lost\n") {
		t.Errorf("got:\n%s", &out)
	}
}

func TestManyWarningsAreCutShortAndHideNoBlocker(t *testing.T) {
	findings := slices.Repeat([]preflight.Finding{{Severity: preflight.Warning}}, 500)
	var out strings.Builder
	PrintReport(&out, preflight.Report{Findings: append(findings, preflight.Finding{Severity: preflight.Blocker, Message: "the last"})})
	if got := out.String(); strings.Count(got, "\n") > 50 || !strings.Contains(got, "the last") || !strings.Contains(got, "480 more warnings") {
		t.Errorf("got:\n%s", got)
	}
}
