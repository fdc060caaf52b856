package configfile_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/config"
)

func TestFieldSamplesGetTheirExpectedVerdict(t *testing.T) {
	const dir = "../../../../shared/samples/field"
	table, err := os.ReadFile(filepath.Join(dir, "expected.tsv"))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("the field samples are not in %s", dir)
	}
	must(t, err)
	for line := range strings.Lines(string(table)) {
		row := strings.Split(line, "\t")
		if strings.HasPrefix(line, "#") || len(row) < 3 || row[0] == "file" {
			continue
		}
		t.Run(row[0], func(t *testing.T) {
			text, err := os.ReadFile(filepath.Join(dir, row[0]))
			must(t, err)
			for _, c := range []config.Cluster{{}, hosts1500()} {
				got := read(t, string(text)).Judge(nil, c)
				equal(t, config.Verdict(row[1]), got.Verdict)
				checkNotes(t, row[2], got)
			}
		})
	}
}

// checkNotes holds a result to the third column of expected.tsv.
func checkNotes(t *testing.T, notes string, got config.Result) {
	t.Helper()
	var want []string
	for note := range strings.SplitSeq(notes, "; ") {
		switch first, rest, _ := strings.Cut(note, " "); first {
		case "-", "unsafe":
		case "missing:":
			for name := range strings.SplitSeq(rest, ", ") {
				want = append(want, "spec."+strings.Replace(name, "type", "defaultNetwork.type", 1))
			}
		case "warning:":
			field, _, _ := strings.Cut(rest, " ")
			mentions(t, got.Warnings, field+": ")
		case "YAML":
			want = append(want, "")
			mentions(t, got.Errors, note+":")
		default:
			want = append(want, note)
		}
	}
	equal(t, want, fields(got.Errors))
}

func TestConformanceCasesKeepTheirVerdictAsFiles(t *testing.T) {
	data, err := os.ReadFile("../testdata/config.jsonl")
	must(t, err)
	for line := range bytes.Lines(data) {
		var c struct {
			Name, Field   string
			Platform      configv1.PlatformType
			HostMTU       uint32
			Applied, Spec json.RawMessage
			Verdict       config.Verdict
			Defaulted     *networkSpec
		}
		must(t, json.Unmarshal(line, &c))
		t.Run(c.Name, func(t *testing.T) {
			asJSON := `{"apiVersion":"operator.openshift.io/v1","kind":"Network","metadata":{"name":"cluster"},"spec":` + string(c.Spec) + "}"
			asYAML, err := yaml.JSONToYAML([]byte(asJSON))
			must(t, err)
			var applied *networkSpec
			if string(c.Applied) != "null" {
				applied = readApplied(t, string(c.Applied))
			}
			for _, text := range []string{asJSON, string(asYAML)} {
				got := read(t, text).Judge(applied, config.Cluster{Platform: c.Platform, HostMTU: c.HostMTU})
				if got.Verdict != c.Verdict {
					t.Fatalf("verdict %s, want %s: %v", got.Verdict, c.Verdict, got.Errors)
				}
				if c.Verdict == config.OK {
					equal(t, c.Defaulted, got.Spec)
				} else {
					equal(t, []string{c.Field}, slices.Compact(fields(got.Errors)))
				}
			}
		})
	}
}
