package preflight

import (
	"testing"

	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/migrations"
)

func TestWhatTheFirstReleaseStoredOfIgnoreBudgetsStillCounts(t *testing.T) {
	warned := func(warning string) store.Workflow {
		return store.Workflow{Plan: migrations.Plan{Warnings: []string{warning}}}
	}
	for name, c := range map[string]struct {
		workflow store.Workflow
		want     bool
	}{
		"a change with the flag": {warned("PodDisruptionBudget shop/db can never allow an eviction: none is allowed"), true},
		"another warning":        {warned("no eviction is allowed just now by PodDisruptionBudget shop/db"), false},
		"cnoctl approve":         {store.Workflow{ApprovedBy: "admin with cnoctl"}, true},
		"an annotation":          {store.Workflow{ApprovedBy: "annotation cnoctl.io/approve"}, false},
	} {
		if got := ignoresBudgets(&c.workflow); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestIgnoreBudgetsNeedsNoNewerFormat(t *testing.T) {
	var w store.Workflow
	IgnoreBudgets(&w.Plan)
	if !ignoresBudgets(&w) || store.FormatOf(&w) != 1 {
		t.Errorf("ignored: %t, in format %d", ignoresBudgets(&w), store.FormatOf(&w))
	}
}
