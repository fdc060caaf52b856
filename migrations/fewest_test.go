package migrations

import (
	"reflect"
	"slices"
	"testing"
)

// setToSomething gives a value other than its zero one.
func setToSomething(v reflect.Value) {
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(true)
	case reflect.String:
		v.SetString("x")
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
	case reflect.Struct:
		setToSomething(v.Field(0))
	default:
		v.SetUint(1)
	}
}

func TestJoiningTwoStepsDropsNoFieldUnnoticed(t *testing.T) {
	// A joined step ends on the second's spec, starts as the first does, and targets what its machines must carry.
	replaced := [2][]string{{"Spec", "Targets"}, {"Requires", "Confirm", "Targets"}}
	fields := reflect.VisibleFields(reflect.TypeFor[Step]())
	machines, _ := reflect.TypeFor[Step]().FieldByName("Machines")
	for _, field := range reflect.VisibleFields(machines.Type) {
		field.Name, field.Index = "Machines."+field.Name, slices.Concat(machines.Index, field.Index)
		fields = append(fields, field)
	}
	for _, field := range fields {
		for side := range 2 {
			steps := [2]Step{{Summary: "One"}, {Summary: "Two"}}
			setToSomething(reflect.ValueOf(&steps[side]).Elem().FieldByIndex(field.Index))
			dropped := reflect.ValueOf(joined(steps[0], steps[1])).FieldByIndex(field.Index).IsZero()
			if want := slices.Contains(replaced[side], field.Name); dropped != want {
				t.Errorf("%s of step %d: dropped is %t, want %t", field.Name, side+1, dropped, want)
			}
		}
	}
}

func TestAnUnsafeChangeKeepsARoundToItself(t *testing.T) {
	round := Step{Reboots: true, Quiet: true}
	unsafe := Step{Reboots: true, Quiet: true, Allows: []string{genevePortField}}
	if !mergeable(round, round) || mergeable(round, unsafe) || mergeable(unsafe, round) {
		t.Error("want ordinary rounds merged, and no others")
	}
}
