package safety_test

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
	windows "github.com/cnoctl/cnoctl/internal/workflow/schedule"
	"github.com/cnoctl/cnoctl/machine"
)

const nodeTime = 10 * time.Minute

// shift is a window that opens every few hours, in UTC. The simulated day is short, to spare the runner idle looks.
type shift struct{ every, opens, lasts time.Duration }

func (s shift) flags(prefix string) (texts []string) {
	for at := s.opens; at < 24*time.Hour; at += s.every {
		opens := time.Time{}.Add(at)
		texts = append(texts, prefix+"Mon-Sun "+opens.Format("15:04")+"-"+opens.Add(s.lasts).Format("15:04"))
	}
	return texts
}

func (s shift) fitsANode(start time.Time) bool {
	sinceOpening := time.Duration(start.Add(-s.opens).UnixNano()) % s.every
	return sinceOpening+nodeTime <= s.lasts
}

// rota is an order and windows, in terms that owe nothing to the product.
type rota struct {
	order, holdAfter []string
	// shifts has each pool's window, and under "" that of the others.
	shifts map[string]shift
}

func (r rota) asked() machine.Schedule {
	s := machine.Schedule{Order: r.order, HoldAfter: r.holdAfter, NodeTime: nodeTime}
	for _, pool := range slices.Sorted(maps.Keys(r.shifts)) {
		s.Windows = append(s.Windows, r.shifts[pool].flags(strings.TrimPrefix(pool+"=", "="))...)
	}
	return s
}

func (r rota) shiftOf(pool string) (shift, bool) {
	s := cmp.Or(r.shifts[pool], r.shifts[""])
	return s, s != shift{}
}

// on returns a command that makes a change under this rota.
func (r rota) on(c control.Change) command {
	c.Schedule = r.asked()
	return change(c)
}

// timekeeper judges each node's start against a rota, and is the timer by which the runner wakes for a window.
type timekeeper struct {
	*world
	rota
	// sequence is that of the workflow under the rota.
	sequence int
	alarm    time.Time
	// attended is set while the runner's last pass was prompt and whole.
	attended bool
	// byHand has the pools that an administrator has unpaused since that pass.
	byHand map[string]bool
	// setBack is set if a pool that has finished may be given work again, so that turns cannot be judged.
	setBack bool
	// pending has the nodes that have started in this instant. The store cannot be read while it tells of a change.
	pending []string
	// starts lists the pool of each node that has started. Of those, inWindow and inTurn count the ones that were judged.
	starts           []string
	inWindow, inTurn int
}

func keepTime(w *world, r rota, sequence int) *timekeeper {
	k := &timekeeper{world: w, rota: r, sequence: sequence, byHand: map[string]bool{}}
	timer := &loop{Loop: sim.NewLoop(sim.Env{Clock: w.clock, Board: &sim.Board{}}, "timer", sim.On(&corev1.Node{}), k.ring)}
	w.loops = append(w.loops, timer)
	act, changed := w.act, w.store.Changed
	w.act = func(c command) {
		began := w.clock.Now()
		k.attended = false
		act(c)
		k.attended = w.lastErr == nil && !w.runner.dead && w.clock.Now().Equal(began)
		if k.attended {
			clear(k.byHand)
		}
		k.setAlarm()
		timer.woken = true
	}
	w.store.Changed = func(before, after client.Object) {
		changed(before, after)
		k.note(before, after)
	}
	return k
}

func (k *timekeeper) governs() bool {
	w := k.observer.seen.current()
	return w.running() && w.Sequence == k.sequence && w.Plan.RebootsPerNode > 0
}

// setAlarm sets none while all windows are shut and a person is awaited, or the world would never come to rest.
func (k *timekeeper) setAlarm() {
	w := k.observer.seen.current()
	open := func(pool mcfgv1.MachineConfigPool) bool {
		_, hasWindow := k.shiftOf(pool.Name)
		return hasWindow && !pool.Spec.Paused && pool.Annotations[pausedBy] == ""
	}
	k.alarm = time.Time{}
	if k.runner.dead || !k.governs() {
		return
	}
	awaitsPerson := w.Blocked.Cause != "" || w.Paused.Cause != ""
	if !awaitsPerson || slices.ContainsFunc(k.pools(), open) {
		k.alarm = windows.NextChange(k.asked(), k.clock.Now())
	}
}

func (k *timekeeper) ring(_ context.Context, pass *sim.Pass) error {
	for _, node := range k.pending {
		k.judgeStart(node)
	}
	k.pending = nil
	if !k.alarm.IsZero() && pass.Reached(k.alarm) {
		k.woken = true
	}
	return nil
}

func (k *timekeeper) note(before, after client.Object) {
	switch now := after.(type) {
	case *mcfgv1.MachineConfigPool:
		was, existed := before.(*mcfgv1.MachineConfigPool)
		if existed && was.Spec.Paused && !now.Spec.Paused && was.Annotations[pausedBy] == now.Annotations[pausedBy] {
			k.byHand[now.Name] = true
		}
	case *corev1.Node:
		was, existed := before.(*corev1.Node)
		if existed && was.Annotations[desiredConfig] != "" && was.Annotations[desiredConfig] != now.Annotations[desiredConfig] {
			k.pending = append(k.pending, now.Name)
		}
	}
}

const (
	currentConfig = "machineconfiguration.openshift.io/currentConfig"
	desiredConfig = "machineconfiguration.openshift.io/desiredConfig"
)

func poolOfNode(node string) string {
	pool, _, _ := strings.Cut(node, "-")
	return pool
}

func (k *timekeeper) judgeStart(node string) {
	pool, now := poolOfNode(node), k.clock.Now()
	k.tell("%s starts", node)
	k.starts = append(k.starts, pool)
	if !k.governs() || k.byHand[pool] || k.pool(pool).Annotations[pausedBy] != "" {
		return
	}
	missedAlarm := !k.alarm.IsZero() && now.After(k.alarm)
	if s, hasWindow := k.shiftOf(pool); hasWindow && k.attended && !missedAlarm {
		k.inWindow++
		k.expect(s.fitsANode(now), "window: %s starts outside %+v", node, s)
	}
	// A turn is kept even while no runner lives.
	if k.setBack {
		return
	}
	k.inTurn++
	earlier := k.order
	if i := slices.Index(k.order, pool); i >= 0 {
		earlier = k.order[:i]
	}
	applied := gistOf(k.observer.seen.applied)
	for other, m := range k.Machines() {
		if slices.Contains(earlier, poolOfNode(other)) {
			config := find[corev1.Node](k.store, "", other).Annotations[currentConfig]
			hasStep := m.Migrating == (applied.Migration != "") && m.IPsec == (applied.IPsec != operv1.IPsecModeDisabled)
			k.expect(hasStep && config == k.pool(poolOfNode(other)).Spec.Configuration.Name, "turn: %s starts before %s has finished", node, other)
		}
	}
}
