package mtucheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/names"
)

// Survey says how to measure.
type Survey struct {
	// Image must have bash, ip and iputils' ping.
	Image string
	// Selector limits the nodes; nil is all. The targets are measured whatever it says.
	Selector labels.Selector
	// NodeTimeout is how long each pod has to answer.
	NodeTimeout time.Duration
	// Progress hears how many nodes are done.
	Progress func(done, total int)
}

// run is one survey under way.
type run struct {
	Survey
	api client.Client
	id  string
	// made numbers the pods. A node's name could be too long for one.
	made int
	// targets are the pods that the probes ping.
	targets []*corev1.Pod
}

// Run measures the nodes. It first removes what any other run has made, which
// ends that run if it still lives, and on every way out removes its own.
func (s Survey) Run(ctx context.Context, api client.Client) (m Measurement, err error) {
	var list corev1.NodeList
	if err := api.List(ctx, &list); err != nil {
		return m, fmt.Errorf("listing nodes: %w", err)
	}
	slices.SortFunc(list.Items, func(a, b corev1.Node) int { return cmp.Compare(a.Name, b.Name) })
	m, targets, err := s.choose(list.Items)
	if err != nil {
		return m, err
	}
	if err := Sweep(ctx, api); err != nil {
		return m, fmt.Errorf("removing an earlier check's pods: %w", err)
	}
	r := &run{Survey: s, api: api, id: rand.String(5)}
	defer func() { err = errors.Join(err, r.cleanUp(ctx)) }()
	if err := r.create(ctx, r.policy()); err != nil {
		return m, fmt.Errorf("creating the probes' network policy: %w", err)
	}
	if r.targets, err = r.startTargets(ctx, targets, &m); err != nil {
		return m, err
	}
	err = r.measure(ctx, &m)
	return m, err
}

// choose lists the nodes to measure, and the targets among them.
func (s Survey) choose(nodes []corev1.Node) (m Measurement, targets []string, err error) {
	selected := func(node corev1.Node) bool { return s.Selector == nil || s.Selector.Matches(labels.Set(node.Labels)) }
	var linux []corev1.Node
	for _, node := range nodes {
		if node.Labels[corev1.LabelOSStable] != string(corev1.Windows) {
			linux = append(linux, node)
		} else if selected(node) {
			m.Windows = append(m.Windows, node.Name)
		}
	}
	if targets = pickTargets(linux); len(targets) == 0 {
		return m, nil, errors.New("no Linux node is Ready")
	}
	if !slices.ContainsFunc(linux, selected) {
		return m, nil, fmt.Errorf("no Linux node matches %s", s.Selector)
	}
	for _, node := range linux {
		switch {
		case !selected(node) && !slices.Contains(targets, node.Name):
			m.Partial = true
		case ready(&node):
			m.Nodes = append(m.Nodes, Node{Name: node.Name})
		default:
			m.Nodes = append(m.Nodes, Node{Name: node.Name, Error: "the kubelet is not Ready"})
		}
	}
	return m, targets, nil
}

// startTargets returns the target pods that run. If none does, no other node is troubled.
func (r *run) startTargets(ctx context.Context, targets []string, m *Measurement) (running []*corev1.Pod, err error) {
	var tasks []*task
	var lastFault string
	for i := range m.Nodes {
		node := &m.Nodes[i]
		if !slices.Contains(targets, node.Name) {
			continue
		}
		tasks = append(tasks, &task{
			pod: r.targetPod(node.Name), keep: true,
			finished: func(pod *corev1.Pod) bool {
				return stateOf(pod).Running != nil && pod.Status.PodIP != "" && pod.Status.HostIP != ""
			},
			end: func(pod *corev1.Pod, err error) {
				if err == nil {
					running = append(running, pod)
					return
				}
				node.Error = "the target pod " + err.Error()
				lastFault = "on " + node.Name + ", " + node.Error
			},
		})
	}
	if err := r.perform(ctx, tasks); err != nil {
		return nil, err
	}
	if len(running) == 0 {
		return nil, fmt.Errorf("no pod of image %s would run; %s", r.Image, lastFault)
	}
	return running, nil
}

func (r *run) measure(ctx context.Context, m *Measurement) error {
	var tasks []*task
	var ended int
	for i := range m.Nodes {
		node := &m.Nodes[i]
		if node.Error != "" {
			continue
		}
		for _, l := range []layer{hostLayer, podLayer} {
			peers := peersOf(node.Name, l, r.targets)
			tasks = append(tasks, &task{
				pod:      r.probePod(node.Name, l, peers),
				finished: func(pod *corev1.Pod) bool { return stateOf(pod).Terminated != nil },
				end: func(pod *corev1.Pod, err error) {
					var simulated bool
					if err == nil {
						*l.of(node), simulated, err = parse(stateOf(pod).Terminated.Message, peers)
					}
					if err != nil {
						node.Error = cmp.Or(node.Error, fmt.Sprintf("the %s probe %v", l, err))
					}
					m.Simulated = m.Simulated || simulated
					ended++
					r.Progress(ended/2, len(tasks)/2)
				},
			})
		}
	}
	r.Progress(0, len(tasks)/2)
	return r.perform(ctx, tasks)
}

// peersOf names, by address, the targets on other nodes.
func peersOf(node string, l layer, targets []*corev1.Pod) map[string]string {
	peers := map[string]string{}
	for _, target := range targets {
		address := target.Status.PodIP
		if l == hostLayer {
			address = target.Status.HostIP
		}
		if target.Spec.NodeName != node {
			peers[address] = target.Spec.NodeName
		}
	}
	return peers
}

// ErrPodsLeft reports that a run could not clean up.
var ErrPodsLeft = errors.New("probe pods may be left")

// cleanUp outlives an interrupt.
func (r *run) cleanUp(ctx context.Context) error {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer stop()
	if err := remove(ctx, r.api, client.MatchingLabels{runLabel: r.id}); err != nil {
		return fmt.Errorf("%w (%w); the next check removes them, as does: oc -n %s delete pods,networkpolicies -l %s", ErrPodsLeft, err, names.Namespace, runLabel)
	}
	return nil
}

// Sweep removes what any run has made.
func Sweep(ctx context.Context, api client.Writer) error {
	return remove(ctx, api, client.HasLabels{runLabel})
}

// remove takes the policy last, so that it marks a run with anything left.
func remove(ctx context.Context, api client.Writer, which client.DeleteAllOfOption) error {
	for _, kind := range []client.Object{&corev1.Pod{}, &networkingv1.NetworkPolicy{}} {
		if err := api.DeleteAllOf(ctx, kind, client.InNamespace(names.Namespace), which); err != nil {
			return err
		}
	}
	return nil
}

// Left reports whether a run has left anything, or is under way.
func Left(ctx context.Context, api client.Reader) (bool, error) {
	var policies networkingv1.NetworkPolicyList
	err := api.List(ctx, &policies, client.InNamespace(names.Namespace), client.HasLabels{runLabel})
	return len(policies.Items) > 0, err
}
