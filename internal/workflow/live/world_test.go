package live

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask/nodetasktest"
	"github.com/cnoctl/cnoctl/internal/checks/podagent"
	"github.com/cnoctl/cnoctl/internal/names"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/phases"
)

const restartTime = 4 * time.Second

// world is a cluster in one stage of a fall from 1400 to 1300, with kubelets and a DaemonSet's controller.
type world struct {
	*nodetasktest.Cluster
	t        *testing.T
	workflow *workflow
	changer  *Changer
	hosts    map[string]*host
	// config is what a plugin starts with.
	config figures
	// mostAway is how many plugins have been away at once.
	mostAway int
}

type host struct {
	stage            string
	plugin           figures
	sweeps, restarts int
	backAt           time.Time
	// A mute host starts no sweep, a broken plugin never gets ready, and a deaf one keeps its figures.
	mute, broken, deaf bool
	wrong              string
}

func newWorld(t *testing.T, nodes, step int) *world {
	w := &world{Cluster: nodetasktest.New(t, nodes, nil), t: t, hosts: map[string]*host{}, config: figures{1400, 1300}}
	w.Kubelet = w.kubelet
	set := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: names.OVNNamespace, Name: names.OVNNode}}
	set.Spec.Template.Spec.Containers = []corev1.Container{{Image: "image"}}
	set.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{MaxUnavailable: new(intstr.FromString("40%"))}
	rt.Must(t, w.Create(t.Context(), set))
	for i := range nodes {
		name := fmt.Sprintf("n%03d", i)
		w.hosts[name] = &host{plugin: figures{mtu: 1400}}
		w.startPlugin(name, true)
	}
	w.Time = w.Time.Add(time.Hour)
	w.workflow = rt.LiveAt(t, step, machine.WaitingForMachines)
	w.workflow.PhaseSince = w.Time
	w.newRunner()
	return w
}

func (w *world) newRunner() { w.changer = NewChanger(w, func() time.Time { return w.Time }) }

func pluginOn(node string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: names.OVNNamespace, Name: "plugin-" + node, Labels: map[string]string{"app": names.OVNNode}},
		Spec:       corev1.PodSpec{NodeName: node}, Status: corev1.PodStatus{Phase: corev1.PodRunning},
	}
}

func (w *world) startPlugin(node string, ready bool) {
	pod := pluginOn(node)
	if ready {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	}
	rt.Must(w.t, w.Create(w.t.Context(), pod))
}

func (w *world) kubelet(pod *corev1.Pod) {
	h, stage := w.hosts[pod.Spec.NodeName], nodetasktest.Env(pod, "STAGE")
	switch {
	case pod.Spec.Containers[0].Name == podagent.WatchContainer:
		nodetasktest.SetState(pod, corev1.PodRunning, corev1.ContainerState{Running: &corev1.ContainerStateRunning{}})
	case !h.mute:
		changed := 0
		if h.stage != stage {
			changed = 1
		}
		h.stage, h.sweeps = stage, h.sweeps+1
		report := fmt.Sprintf("pods 1\nchanged %d\nplugin %d %d\n", changed, h.plugin.mtu, cmp.Or(h.plugin.routable, h.plugin.mtu))
		if h.plugin.routable == h.plugin.mtu {
			report += "routable-at-mtu\n"
		}
		nodetasktest.Report(pod, report+h.wrong)
	}
}

// replacePlugins makes anew each that was deleted, and has it ready a little later.
func (w *world) replacePlugins() {
	away := 0
	for name, h := range w.hosts {
		pod := pluginOn(name)
		switch err := w.Get(w.t.Context(), client.ObjectKeyFromObject(pod), pod); {
		case err != nil:
			w.startPlugin(name, false)
			h.restarts, h.backAt = h.restarts+1, w.Time.Add(restartTime)
		case len(pod.Status.Conditions) > 0:
			continue
		case !h.broken && !w.Time.Before(h.backAt):
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
			rt.Must(w.t, w.Status().Update(w.t.Context(), pod))
			if !h.deaf {
				h.plugin = w.config
			}
			continue
		}
		away++
	}
	w.mostAway = max(w.mostAway, away)
}

// pass is one of a runner's. It works towards the barrier only in the phase that does.
func (w *world) pass() (result phases.Result) {
	access := Access{Acting: w, Cached: w}
	if w.workflow.Phase == machine.WaitingForMachines && w.workflow.Paused == nil {
		var err error
		result, err = w.changer.Reach(w.t.Context(), access, w.workflow)
		rt.Must(w.t, err)
	}
	rt.Must(w.t, w.changer.EndPass(w.t.Context(), access, w.workflow))
	w.replacePlugins()
	w.Tick()
	return result
}

// run makes passes until the barrier is passed, or for a minute.
func (w *world) run() (result phases.Result) {
	for range 60 {
		if result = w.pass(); result.Done {
			break
		}
	}
	return result
}

func (w *world) later(d time.Duration) phases.Result {
	w.Time = w.Time.Add(d)
	return w.run()
}

func (w *world) editNode(name string, edit func(*corev1.NodeStatus)) {
	node := &corev1.Node{}
	rt.Must(w.t, w.Get(w.t.Context(), client.ObjectKey{Name: name}, node))
	edit(&node.Status)
	rt.Must(w.t, w.Status().Update(w.t.Context(), node))
}

func (w *world) setReady(node string, status corev1.ConditionStatus) {
	w.editNode(node, func(s *corev1.NodeStatus) { s.Conditions[0].Status = status })
}

func (w *world) reboot(node string) {
	w.editNode(node, func(s *corev1.NodeStatus) { s.NodeInfo.BootID += "again" })
	w.hosts[node].stage = ""
}

func (w *world) restarts() (all int) {
	for _, h := range w.hosts {
		all += h.restarts
	}
	return all
}

func (w *world) watchersLeft() bool {
	left, err := podagent.WatchersLeft(w.t.Context(), w)
	rt.Must(w.t, err)
	return left
}
