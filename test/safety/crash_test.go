package safety_test

import (
	"fmt"
	"maps"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
)

// crash says where a run is interrupted.
type crash struct {
	// at counts the product's writes from 1. With every, each write is hit.
	at int
	// applied lets the write through, and loses its answer.
	applied bool
	// away keeps the process down until the cluster has done all it can without it.
	away bool
}

const every = -1

// run is one playing of a scenario.
type run struct {
	*world
	crash
	writes []string
	// forks has the store after each write of the present turn.
	forks []fork
	// rejoined has the crashes from which a new process, in the same instant, has come to just what the unbroken one did.
	rejoined map[crash]bool
	// inert has the writes that followed another of the same process in the same turn, and changed nothing but Events.
	inert map[int]bool
	// inSurvey has the writes of the turns that began with the pods of a proof at work.
	inSurvey map[int]bool
}

type fork struct {
	store *memory.Store
	// inCommand is set if the write was the command's, which is then run again.
	inCommand bool
}

func TestACrashAtAnyWriteChangesNothing(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		for _, s := range scenarios() {
			if s.only == "" || s.only == m {
				t.Run(s.name, func(t *testing.T) {
					t.Parallel()
					crashEverywhere(t, m, s)
				})
			}
		}
	})
}

func crashEverywhere(t *testing.T, m mode, s scenario) {
	unbroken := &run{rejoined: map[crash]bool{}, inert: map[int]bool{}, inSurvey: map[int]bool{}}
	want := unbroken.play(t, m, s)
	unbroken.expectEnding(s)

	crashes := []crash{{at: every, applied: true, away: true}}
	for at := 1; at <= len(unbroken.writes); at++ {
		// A crash that loses a survey never rejoins at once, and is the same in every scenario.
		followed := !unbroken.inSurvey[at] || *exhaustive || s.everySurvey
		for _, applied := range []bool{false, true} {
			if c := (crash{at: at, applied: applied}); followed && !unbroken.rejoined[c] {
				crashes = append(crashes, c)
			}
		}
		// An absence after an inert write is the same run as one after the write before it.
		if (*exhaustive || s.everyAbsence) && !unbroken.inert[at] {
			crashes = append(crashes, crash{at: at, applied: true, away: true})
		}
	}
	for _, c := range crashes {
		r := &run{crash: c}
		diff := cmp.Diff(want, r.play(t, m, s))
		r.expect(diff == "", "end state: after %+v it differs (-unbroken +crashed):\n%s", c, diff)
		r.expect(len(r.writes) >= max(c.at, 1), "the run made %d writes, so %+v never happened", len(r.writes), c)
	}
	t.Logf("%d writes; %d crashes rejoined at once, and %d runs went to the end", len(unbroken.writes), len(unbroken.rejoined), len(crashes))
}

func (r *run) play(t *testing.T, m mode, s scenario) endState {
	if r.world = newWorld(t, m, s.cluster); !s.uninstalled {
		r.rest()
	}
	r.observer.begin()
	r.fault, r.act = r.countAndKill, r.turn
	s.play(r.world)
	return r.endState()
}

func (r *run) expectEnding(s scenario) {
	stored := readRecords(r.store)
	last, reboots := stored.current(), r.observer.reboots()
	diff := cmp.Diff(
		[]any{s.ending, s.reboots, s.applied, s.applied, "False"},
		[]any{last.Kind + " " + last.Phase, [3]int{reboots["master-0"], reboots["worker-0"], reboots["worker-1"]},
			gistOf(stored.applied), r.writtenOr(s.applied.PodMTU), string(r.condition("Degraded").Status)})
	r.expect(diff == "", "ending, reboots, applied spec, written spec and Degraded (-want +got):\n%s", diff)
}

// writtenOr is the user's spec, which may leave the MTU unset.
func (w *world) writtenOr(mtu int) gist {
	written := gistOf(w.operatorConfig().Spec)
	if written.PodMTU == 0 {
		written.PodMTU = mtu
	}
	return written
}

func (r *run) countAndKill(p *process, request memory.Request, send func() error) error {
	// A survey starts again after a crash, so a runner that died at each of its pods would never finish one.
	if !request.Writes() || makesProbes(request) {
		return send()
	}
	r.writes = append(r.writes, request.String())
	hit, before := r.at == len(r.writes), r.store.Revision()
	if !hit || r.applied {
		err := send()
		if r.rejoined != nil {
			r.forks = append(r.forks, fork{r.store.Fork(), p.name == commandName})
		}
		// A write that changes nothing would be made again at each start.
		if !hit && (r.at != every || r.store.Revision() == before) {
			return err
		}
	}
	r.tell("%s is killed at write %d, %s; applied: %t", p.name, len(r.writes), request, r.applied)
	p.dead = true
	return errUnavailable
}

// turn is what the product does in one instant: perhaps a command, then the runner's passes. A command that dies is run again.
func (r *run) turn(c command) {
	first, start := len(r.writes), r.store.Fork()
	r.forks = nil
	inSurvey := r.inSurvey != nil && r.probes() > 0
	for again := c != nil; again; {
		cnoctl := r.start(commandName)
		err := c.run(r.ctx, cnoctl.cluster)
		again = cnoctl.dead
		r.expect(again || err == nil, "the command failed: %v", err)
		if again && r.crash.away {
			r.idle()
		}
	}
	for r.lastErr = r.work(r.ctx); r.runner.dead && !r.crash.away; {
		r.lastErr = r.work(r.ctx)
	}
	r.world.away = r.runner.dead
	r.expect(r.runner.dead || r.lastErr == nil, "a pass failed")
	for at := first + 1; inSurvey && at <= len(r.writes); at++ {
		r.inSurvey[at] = true
	}
	if len(r.forks) > 0 {
		r.rejoin(first, start, c)
	}
}

// idle lets the cluster do all it can while a command is down. Beside stock, the runner went down with it.
func (r *run) idle() {
	if r.mode == native {
		r.rest()
		return
	}
	r.wake()
	for moved := true; moved; {
		moved = r.moveOn()
	}
	r.letPass(absence)
}

// rejoin starts new processes on a copy of the store as it stood on either side of each write of a turn.
// If they bring it to where the turn did, the rest of the run would be the unbroken one.
func (r *run) rejoin(first int, start *memory.Store, c command) {
	want := withoutProbes(r.store)
	recovers := func(from fork) bool {
		again := product{store: from.store.Fork(), now: r.now, mode: r.mode, release: r.release}
		if from.inCommand && c.run(r.ctx, again.start(commandName).cluster) != nil {
			return false
		}
		return again.work(r.ctx) == nil && reflect.DeepEqual(withoutProbes(again.store), want)
	}
	before, rejoined := fork{store: start}, false
	for i, after := range r.forks {
		// Just before a write, the store is as it was just after the same process's last one.
		if i == 0 || before.inCommand != after.inCommand {
			rejoined = recovers(fork{before.store, after.inCommand})
		}
		r.note(crash{at: first + i + 1}, rejoined)
		isEvent := strings.HasPrefix(r.writes[first+i], "create Event")
		if !isEvent {
			rejoined = recovers(after)
		}
		// Pods made in between count as revisions too.
		changes := after.store.Revision() - before.store.Revision()
		r.inert[first+i+1] = i > 0 && before.inCommand == after.inCommand && (changes == 0 || isEvent && changes == 1)
		r.note(crash{at: first + i + 1, applied: true}, rejoined)
		before = after
	}
}

func (r *run) note(c crash, rejoined bool) {
	if rejoined {
		r.rejoined[c] = true
	}
}

// withoutEvents leaves out what nothing reads, and what a crash may lose.
func withoutEvents(s *memory.Store) map[string]map[string]any {
	objects := s.Contents()
	maps.DeleteFunc(objects, func(name string, _ map[string]any) bool { return strings.HasPrefix(name, "Event ") })
	return objects
}

// withoutProbes also leaves out the pods of a proof under way, which each process names afresh.
func withoutProbes(s *memory.Store) map[string]map[string]any {
	objects := withoutEvents(s)
	maps.DeleteFunc(objects, func(name string, _ map[string]any) bool {
		ofProbes := strings.HasPrefix(name, "Pod ") || strings.HasPrefix(name, "NetworkPolicy") || strings.HasPrefix(name, "Job")
		return ofProbes && strings.Contains(name, "-check-")
	})
	return objects
}

// endState is what a crash must make no difference to.
type endState struct {
	Machines   map[string]sandbox.Machine
	Reboots    map[string]int
	Journal    []string
	Conditions map[string]string
	// Objects are all of them, less their metadata and status. A workload keeps its generation, which counts its restarts.
	Objects map[string]map[string]any
}

func (r *run) endState() endState {
	state := endState{Machines: r.Machines(), Reboots: r.Reboots(), Conditions: map[string]string{}, Objects: map[string]map[string]any{}}
	for _, w := range readRecords(r.store).journal.Workflows {
		state.Journal = append(state.Journal, fmt.Sprint(w.ID, " ", w.Kind, " ", w.Phase))
	}
	for _, c := range r.operatorConfig().Status.Conditions {
		state.Conditions[c.Type] = fmt.Sprint(c.Status, " ", c.Reason, " ", c.Message)
	}
	for name, content := range withoutEvents(r.store) {
		kept := maps.Clone(content)
		delete(kept, "metadata")
		switch kind, _, _ := strings.Cut(name, " "); {
		case kind == "Lease.coordination.k8s.io", strings.Contains(name, "/rendered-"), strings.HasSuffix(name, journalName):
			continue
		case strings.HasSuffix(name, appliedName):
			kept["data"] = content["data"].(map[string]any)["applied"]
		case strings.HasSuffix(kind, ".apps"):
			kept["generation"] = content["metadata"].(map[string]any)["generation"]
		}
		if !strings.HasPrefix(name, "Network.config") {
			delete(kept, "status")
		}
		state.Objects[name] = kept
	}
	return state
}
