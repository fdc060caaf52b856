package workloads

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

// rollout is the pods of one workload.
type rollout struct {
	namespace, name string
	podStart        time.Duration

	template   *corev1.PodTemplateSpec
	generation int64
	revision   int
	pods       map[place]*pod
}

// place is where a pod belongs. A Deployment may have several on one node.
type place struct {
	node    string
	replica int
}

type slot struct {
	place
	up bool
}

type pod struct {
	revision int
	readyAt  time.Time
	// object is the UID of its Pod, if it has one.
	object types.UID
	// starting is set on a plugin's pod that replaces a deleted one, until it has read its config.
	starting bool
}

type tally struct {
	updated, ready int32
	// restarted names the nodes whose pod was replaced in this pass.
	restarted []string
}

// aimAt starts a new revision if a workload's new generation has changed its template.
func (r *rollout) aimAt(generation int64, template *corev1.PodTemplateSpec) {
	if r.template != nil && generation == r.generation {
		return
	}
	r.generation = generation
	if !equality.Semantic.DeepEqual(template, r.template) {
		r.template = template.DeepCopy()
		r.revision++
	}
}

// advance fills empty slots and replaces old pods, keeping at most budget of
// them unready. With a budget of zero it replaces none.
func (r *rollout) advance(pass *sim.Pass, slots []slot, budget int) tally {
	fresh := pod{revision: r.revision, readyAt: pass.Now.Add(r.podStart)}
	before, room := r.pods, budget
	r.pods = make(map[place]*pod, len(slots))
	for _, s := range slots {
		if r.pods[s.place] = before[s.place]; before[s.place] == nil {
			r.pods[s.place] = new(fresh)
		}
		if !r.isReady(pass, s) {
			room--
		}
	}
	var t tally
	for _, s := range slots {
		p, ready := r.pods[s.place], r.isReady(pass, s)
		// Replacing a pod that is not ready costs nothing.
		if p.revision != r.revision && budget > 0 && (!ready || room > 0) {
			if ready {
				room--
			}
			*p = fresh
			ready = r.isReady(pass, s)
			t.restarted = append(t.restarted, s.node)
		}
		if p.revision == r.revision {
			t.updated++
		}
		if ready {
			t.ready++
		}
	}
	return t
}

func (r *rollout) isReady(pass *sim.Pass, s slot) bool {
	crashing := pass.Crashing[sim.Pod{Namespace: r.namespace, Workload: r.name, Node: s.node}]
	return s.up && !crashing && pass.Reached(r.pods[s.place].readyAt)
}

// budgetOf treats surge as more room to replace pods.
func budgetOf(pods int, limits ...*intstr.IntOrString) int {
	budget := 1
	for _, limit := range limits {
		if n, err := intstr.GetScaledValueFromIntOrPercent(limit, pods, true); err == nil {
			budget = max(budget, n)
		}
	}
	return budget
}

// eligible returns a slot on each node that the pod's selector and required affinity allow.
func eligible(spec *corev1.PodSpec, nodes []*corev1.Node) []slot {
	selector, terms := labels.SelectorFromSet(spec.NodeSelector), affinityTerms(spec.Affinity)
	var slots []slot
	for _, node := range nodes {
		matches := func(s labels.Selector) bool { return s.Matches(labels.Set(node.Labels)) }
		if matches(selector) && slices.ContainsFunc(terms, matches) {
			slots = append(slots, slot{place: place{node: node.Name}, up: sim.IsUp(node)})
		}
	}
	return slots
}

func affinityTerms(affinity *corev1.Affinity) []labels.Selector {
	if affinity == nil || affinity.NodeAffinity == nil || affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return []labels.Selector{labels.Everything()}
	}
	var terms []labels.Selector
	for _, term := range affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		var s metav1.LabelSelector
		for _, e := range term.MatchExpressions {
			s.MatchExpressions = append(s.MatchExpressions,
				metav1.LabelSelectorRequirement{Key: e.Key, Operator: metav1.LabelSelectorOperator(e.Operator), Values: e.Values})
		}
		if selector, err := metav1.LabelSelectorAsSelector(&s); err == nil {
			terms = append(terms, selector)
		}
	}
	return terms
}
