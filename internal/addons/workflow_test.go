package addons

import (
	"reflect"
	"testing"

	"sigs.k8s.io/randfill"
)

// expectCopied compares two structs field by field, but for their plans, which differ in type.
func expectCopied(t *testing.T, from, to reflect.Value) {
	t.Helper()
	for i := range from.NumField() {
		name := from.Type().Field(i).Name
		if !from.Type().Field(i).IsExported() {
			continue
		}
		want, got := from.Field(i), to.FieldByName(name)
		switch {
		case got.IsZero():
			t.Errorf("%s is left out", name)
		case name == "Plan":
		case name == "Abort":
			expectCopied(t, want.Elem(), got.Elem())
		case !reflect.DeepEqual(want.Interface(), got.Interface()):
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
}

func TestOutlineCarriesEveryFieldOfTheRecord(t *testing.T) {
	var w Workflow
	randfill.NewWithSeed(1).NilChance(0).NumElements(1, 1).Funcs(
		func(b *bool, _ randfill.Continue) { *b = true },
		func(s *string, c randfill.Continue) { *s = "x" + c.String(8) },
		func(p *Plan, _ randfill.Continue) { *p = Plan{Kind: Update, Summary: "Deploy ovs"} },
	).Fill(&w)
	expectCopied(t, reflect.ValueOf(w), reflect.ValueOf(*Outline(&w)))
}
