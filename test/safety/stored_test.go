package safety_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
)

var keep = flag.Bool("keep", false, "write the fixtures of the present format that are missing; none is ever rewritten")

// fixture is the records as a release left them.
type fixture struct {
	UID         types.UID         `json:"uid"`
	Annotations map[string]string `json:"annotations,omitempty"`
	Applied     map[string]string `json:"applied-cluster"`
	Journal     map[string]string `json:"network-workflow-journal"`
}

// moment is a point in enabling IPsec from MTU 1400, at which a release might be replaced.
type moment struct {
	name string
	is   func(workflow) bool
	// steer is run in the first round, while worker-0 reboots.
	steer   command
	ending  string
	reboots [3]int
	applied gist
}

func moments() []moment {
	all := []moment{
		{name: "paused", steer: pause, is: func(w workflow) bool { return w.Paused.Cause != "" }, ending: "Succeeded", reboots: each(3), applied: encrypted},
		{name: "aborting", steer: abort, is: func(w workflow) bool { return w.Abort != nil && w.Phase == "RollingOut" },
			ending: "Aborted", reboots: twoUntouched, applied: plain(1400)},
	}
	for _, place := range []string{"1 Pending", "2 Validating", "2 Rendering", "2 RollingOut", "2 WaitingForMachines", "3 Finalizing", "4 Succeeded"} {
		all = append(all, moment{name: strings.ToLower(place[2:]), is: func(w workflow) bool { return w.place() == place },
			ending: "Succeeded", reboots: each(3), applied: encrypted})
	}
	return all
}

func TestWhatEachReleaseStoredOpensWholeAndResumes(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		for version := 1; version <= machine.Version; version++ {
			for _, at := range moments() {
				t.Run(fmt.Sprintf("v%d/%s", version, at.name), func(t *testing.T) {
					w := caught(t, m, at)
					path := filepath.Join("testdata", fmt.Sprint("v", version), fmt.Sprintf("%s-%s.yaml", m, at.name))
					if _, err := os.Stat(path); *keep && version == machine.Version && errors.Is(err, os.ErrNotExist) {
						w.writeFixture(path)
					}
					w.expectWhole(w.loadFixture(path))

					w.fault, w.runner = nil, nil
					w.ReleaseNode("worker-0")
					w.cnoctl(resume)
					(&run{world: w}).expectEnding(scenario{ending: "IPsecEnable " + at.ending, reboots: at.reboots, applied: at.applied})
				})
			}
		}
	})
}

// caught has today's code bring the cluster to the moment, and lets nothing of the product's through from then on.
func caught(t *testing.T, m mode, at moment) *world {
	w := installed(t, m, sandbox.Options{})
	reached := func() bool {
		return w.observer.seen.current().Kind == "IPsecEnable" && at.is(w.observer.seen.current())
	}
	w.fault = func(_ *process, _ memory.Request, send func() error) error {
		if reached() {
			return errUnavailable
		}
		return send()
	}
	begin := setIPsec(operv1.IPsecModeFull)
	if at.steer != nil {
		w.HoldNode("worker-0", sandbox.StageRebooting)
		w.cnoctl(begin)
		begin = at.steer
	}
	for err := w.try(begin); !reached(); {
		w.expect(err == nil && w.tick(), "the workflow never gets there: %v", err)
	}
	return w
}

func (w *world) recordMaps() (applied, journal *corev1.ConfigMap) {
	return find[corev1.ConfigMap](w.store, operatorNamespace, appliedName), find[corev1.ConfigMap](w.store, operatorNamespace, journalName)
}

func (w *world) writeFixture(path string) {
	applied, journal := w.recordMaps()
	// A workflow is stored in the oldest format that expresses it, so the fixture spells out the newest.
	records, err := store.NewStore(w.store.Client()).Open(w.ctx)
	must(w.t, err)
	history, err := records.History()
	must(w.t, err)
	entries, err := json.Marshal(struct {
		Version   int               `json:"version"`
		Workflows []*store.Workflow `json:"workflows"`
	}{1, history})
	must(w.t, err)
	checkpoint, err := json.Marshal(records.Current)
	must(w.t, err)
	applied, journal = applied.DeepCopy(), journal.DeepCopy()
	applied.Data["workflow"], journal.Data["journal"] = string(checkpoint), string(entries)
	text, err := yaml.Marshal(fixture{UID: applied.UID, Annotations: applied.Annotations, Applied: applied.Data, Journal: journal.Data})
	must(w.t, errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, text, 0o644)))
}

// loadFixture puts the fixture in place of the records.
func (w *world) loadFixture(path string) (f fixture) {
	text, err := os.ReadFile(path)
	must(w.t, errors.Join(err, yaml.UnmarshalStrict(text, &f)))
	applied, journal := w.recordMaps()
	// A record names the ConfigMap that it works on by its UID.
	for _, data := range []map[string]string{f.Applied, f.Journal} {
		for key := range data {
			data[key] = strings.ReplaceAll(data[key], `"`+string(f.UID)+`"`, `"`+string(applied.UID)+`"`)
		}
	}
	applied.Annotations, applied.Data, journal.Data = f.Annotations, f.Applied, f.Journal
	must(w.t, errors.Join(w.Client.Update(w.ctx, applied), w.Client.Update(w.ctx, journal)))
	return f
}

// expectWhole requires that writing out what was read gives the fixture again.
func (w *world) expectWhole(f fixture) {
	same := func(what, stored string, read any) {
		var want, got any
		written, err := json.Marshal(read)
		must(w.t, errors.Join(err, json.Unmarshal([]byte(stored), &want), json.Unmarshal(written, &got)))
		diff := cmp.Diff(want, got)
		w.expect(diff == "", "%s does not open whole (-stored +read):\n%s", what, diff)
	}
	records, err := store.NewStore(w.store.Client()).Open(w.ctx)
	must(w.t, err)
	same("the applied spec", f.Applied["applied"], records.Applied)
	var journal struct{ Workflows []json.RawMessage }
	must(w.t, json.Unmarshal([]byte(f.Journal["journal"]), &journal))
	if checkpoint := readRecords(w.store).checkpoint; checkpoint.ID == records.Current.ID {
		journal.Workflows[0] = json.RawMessage(f.Applied["workflow"])
	}
	history, err := records.History()
	must(w.t, err)
	w.expect(len(history) == len(journal.Workflows), "the history has %d of %d workflows", len(history), len(journal.Workflows))
	for i, read := range history {
		var stored struct{ Version int }
		must(w.t, json.Unmarshal(journal.Workflows[i], &stored))
		if stored.Version == 1 {
			undoMigrationFromFormat1(w, read)
		}
		same("workflow "+read.ID, string(journal.Workflows[i]), read)
	}
}

// undoMigrationFromFormat1 checks what reading has added to a workflow of format 1, and takes it out again.
func undoMigrationFromFormat1(w *world, read *store.Workflow) {
	w.expect(read.Version == machine.Version, "workflow %s was read as format %d", read.ID, read.Version)
	w.expect(read.Plan.NeedsApproval == (read.Plan.ApprovalReason != ""), "workflow %s needs approval because %q", read.ID, read.Plan.ApprovalReason)
	read.Version, read.Plan.ApprovalReason = 1, ""
	if read.Aborting() {
		read.Abort.Plan.ApprovalReason = ""
	}
}
