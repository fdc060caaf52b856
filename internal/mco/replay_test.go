package mco_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/openshift/machine-config-operator/pkg/apihelpers"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/mco/mcotest"
	"github.com/cnoctl/cnoctl/migrations"
)

// recordings has watch events from the MCO's own controllers.
const recordings = "../../../shared/samples/mco"

type event struct {
	Seconds float64         `json:"t"`
	Type    string          `json:"type"`
	Object  json.RawMessage `json:"object"`
	// Truth is what the nodes had booted with: clear, mixed or carries.
	Truth string `json:"truth"`
}

// moment is the cluster after one event.
type moment struct {
	event
	snapshot   *mco.Snapshot
	allUpdated bool
}

func decode[T any](t *testing.T, data []byte) *T {
	t.Helper()
	out := new(T)
	must(t, json.Unmarshal(data, out))
	return out
}

func apply(t *testing.T, c *cluster, e event) {
	t.Helper()
	if e.Type != "ADDED" && e.Type != "MODIFIED" {
		t.Fatalf("cannot replay a %s event", e.Type)
	}
	switch head := decode[metav1.PartialObjectMetadata](t, e.Object); head.Kind {
	case "Network":
		c.Network = decode[configv1.Network](t, e.Object)
	case "ControllerConfig":
		c.Controller = decode[mcfgv1.ControllerConfig](t, e.Object)
	case "MachineConfig":
		c.Configs[head.Name] = decode[mcfgv1.MachineConfig](t, e.Object)
	case "MachineConfigPool":
		c.Pools[head.Name] = decode[mcfgv1.MachineConfigPool](t, e.Object)
	case "Node":
		c.Nodes[head.Name] = decode[corev1.Node](t, e.Object)
	default:
		t.Fatalf("cannot replay a %s", head.Kind)
	}
}

// replay splits a recording in two: while a migration is published, and afterwards.
func replay(t *testing.T, name string) (during, afterwards []moment) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(recordings, name))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("no recordings in %s", recordings)
	}
	must(t, err)
	c := mcotest.Empty()
	o := mco.NewObserver(c)
	for line := range bytes.Lines(data) {
		m := moment{event: *decode[event](t, line), allUpdated: true}
		apply(t, c, m.event)
		if m.Seconds == 0 {
			continue // the starting state
		}
		m.snapshot, err = o.Observe(t.Context(), c)
		must(t, err)
		for _, p := range c.Pools {
			m.allUpdated = m.allUpdated && apihelpers.IsMachineConfigPoolConditionTrue(p.Status.Conditions, mcfgv1.MachineConfigPoolUpdated)
		}
		if c.Network.Status.Migration != nil {
			during = append(during, m)
		} else if len(during) > 0 {
			afterwards = append(afterwards, m)
		}
	}
	return during, afterwards
}

// checkNeverEarly fails if the goal is met while the nodes' truth is another, and
// returns when it was first reached and first finished (zero for never).
func checkNeverEarly(t *testing.T, round []moment, goal migrations.Machines, truth string) (reached, finished float64) {
	t.Helper()
	for _, m := range round {
		r, f := m.snapshot.Reached(goal, after(time.Minute)), m.snapshot.Finished(goal, after(time.Minute))
		if (r.Done || f.Done) && m.Truth != truth {
			t.Errorf("at %vs: reached %v, finished %v, but the truth is %s", m.Seconds, r.Done, f.Done, m.Truth)
		}
		if reached > 0 && !r.Done || finished > 0 && !f.Done {
			t.Errorf("at %vs: went back to waiting for %s", m.Seconds, f.Message)
		}
		if b := f.Block; b != nil && b.Cause != mco.PoolPaused {
			t.Errorf("at %vs: blocked in a healthy roll: %+v", m.Seconds, *b)
		}
		if r.Done && reached == 0 {
			reached = m.Seconds
		}
		if f.Done && finished == 0 {
			finished = m.Seconds
		}
	}
	return reached, finished
}

func checkRound(t *testing.T, round []moment, goal migrations.Machines, truth string) {
	t.Helper()
	reached, finished := checkNeverEarly(t, round, goal, truth)
	if reached == 0 || finished == 0 {
		t.Errorf("%s: not met by the end of the round", truth)
	}
	t.Logf("%s: reached at %vs, finished at %vs", truth, reached, finished)
}

// checkUpdatedMisleads proves that the recording can catch a wrong predicate.
func checkUpdatedMisleads(t *testing.T, round []moment, truth string) {
	t.Helper()
	for _, m := range round {
		if m.allUpdated && m.Truth != truth {
			return
		}
	}
	t.Errorf("%s: the pools never say Updated too early", truth)
}

func TestRecordedMigrationIsNeverMetEarly(t *testing.T) {
	during, afterwards := replay(t, "mtu.jsonl")
	checkRound(t, during, migrate, "carries")
	checkRound(t, afterwards, finish, "clear")
	checkNeverEarly(t, during, finish, "never")
	checkNeverEarly(t, afterwards, migrate, "never")
	checkUpdatedMisleads(t, during, "carries")
	checkUpdatedMisleads(t, afterwards, "clear")
}

func TestRecordedAbortNeverMeetsTheMigration(t *testing.T) {
	during, afterwards := replay(t, "abort.jsonl")
	checkNeverEarly(t, append(during, afterwards...), migrate, "never")
	checkNeverEarly(t, during, finish, "never")
	checkRound(t, afterwards, finish, "clear")
	checkUpdatedMisleads(t, during, "carries")
}
