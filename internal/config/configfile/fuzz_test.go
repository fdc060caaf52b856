package configfile_test

import (
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/configfile"
)

func FuzzRead(f *testing.F) {
	for _, text := range sameConfiguration(f) {
		f.Add(text)
	}
	f.Add(largeConfig(2))
	f.Add(startMigration)
	f.Add(secondFamily)
	f.Add(policyHeader + "spec: {object-templates: [" + template("musthave", operatorJSON) + "]}")
	f.Add(addonsHeader + "spec: {kubeMacPool: {rangeStart: '02:00:00:00:00:00'}}")
	f.Add("observedConfig: {a: [null, 1.5, {b: ~}]}\nserviceNetwork: [~, 1]")
	applied := readApplied(f, specJSON)
	f.Fuzz(func(t *testing.T, text string) {
		file := read(t, text)
		for _, base := range []*networkSpec{nil, applied} {
			got := file.Judge(base, hosts1500())
			if got.Errors == nil || got.Warnings == nil || (got.Verdict == config.OK) != (len(got.Errors) == 0) {
				t.Fatalf("inconsistent result %+v", got)
			}
			for _, fault := range append(got.Errors, got.Warnings...) {
				if strings.ContainsAny(fault.String(), "\x1b\r\n") {
					t.Fatalf("%q holds a control character", fault)
				}
			}
		}
		if _, _, err := file.Onto(applied, nil); (err == nil) != (len(file.Resolved(applied, nil).Faults) == 0) {
			t.Fatalf("Onto gave %v with faults %v", err, file.Faults)
		}
		if spec, err := configfile.ReadApplied(strings.NewReader(text)); (spec == nil) == (err == nil) {
			t.Fatalf("ReadApplied gave %v and %v", spec, err)
		}
	})
}
