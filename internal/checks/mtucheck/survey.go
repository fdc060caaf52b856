package mtucheck

import (
	"cmp"
	"context"
	_ "embed" // the probe
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
)

// script needs bash, ip and iputils' ping, which OVN-Kubernetes' image has.
//
//go:embed probe.sh
var script string

// Survey says how to measure.
type Survey struct {
	nodetask.Options
	// Selector limits the nodes; nil is all. The targets are measured whatever it says.
	Selector labels.Selector
}

// Run is one survey under way.
type Run struct {
	*nodetask.Run
	measured Measurement
	// targets holds, by node, the pods that the probes ping.
	targets   map[string]nodetask.Answer
	lastFault error
}

// Start prepares a run, and sends no request.
func (s Survey) Start(api client.Client) *Run {
	r := &Run{targets: map[string]nodetask.Answer{}}
	startTargets := nodetask.FromNodes(api, s.Selector, r.targetJobs)
	r.Run = nodetask.New(api, s.Options, nodetask.Task{
		Name: "mtu", RunLabel: nodetask.MTUCheckLabel, Rounds: []nodetask.Round{startTargets, r.probeJobs},
	})
	return r
}

// Measurement is whole once a Step has said that the run is finished.
func (r *Run) Measurement() Measurement { return r.measured }

// targetJobs lists the nodes to measure, and gives the targets among them a pod at which the kernel answers pings.
func (r *Run) targetJobs(nodes nodetask.Nodes) (jobs []*nodetask.Job) {
	targets := pickTargets(nodes.Linux)
	wanted := map[string]bool{}
	for _, node := range nodes.Selected {
		wanted[node.Name] = true
	}
	r.measured.Windows = nodes.Windows
	for _, node := range nodes.Linux {
		switch {
		case !wanted[node.Name] && !slices.Contains(targets, node.Name):
			r.measured.Partial = true
		case nodetask.Ready(node):
			r.measured.Nodes = append(r.measured.Nodes, Node{Name: node.Name})
		default:
			r.measured.Nodes = append(r.measured.Nodes, Node{Name: node.Name, Error: nodetask.NotReady})
		}
	}
	for i := range r.measured.Nodes {
		node := &r.measured.Nodes[i]
		if !slices.Contains(targets, node.Name) {
			continue
		}
		jobs = append(jobs, &nodetask.Job{
			Node: node.Name, Container: "target", What: "target pod", Hold: true,
			Answered: func(answer nodetask.Answer) error {
				r.targets[node.Name] = answer
				return nil
			},
			Failed: func(err *nodetask.NoAnswerError) { node.Error, r.lastFault = err.Reason, err },
		})
	}
	return jobs
}

// probeJobs troubles no other node if no target runs.
func (r *Run) probeJobs(context.Context) (jobs []*nodetask.Job, err error) {
	if len(r.targets) == 0 {
		return nil, &nodetask.BrokenError{Reason: fmt.Sprintf("no pod of image %s would run; %v", r.Image(), r.lastFault)}
	}
	for i := range r.measured.Nodes {
		if node := &r.measured.Nodes[i]; node.Error == "" {
			jobs = append(jobs, r.probeJob(node, hostLayer), r.probeJob(node, podLayer))
		}
	}
	return jobs, nil
}

func (r *Run) probeJob(node *Node, l layer) *nodetask.Job {
	peers := r.peersOf(node.Name, l)
	return &nodetask.Job{
		Node: node.Name, Container: "probe", What: string(l) + " probe", Script: script,
		Env:         []corev1.EnvVar{nodetask.PeersEnv(peers)},
		HostNetwork: l == hostLayer,
		// Ping may need a raw socket.
		Capabilities: []corev1.Capability{"NET_RAW"},
		Answered: func(answer nodetask.Answer) (err error) {
			r.measured.Simulated = r.measured.Simulated || answer.Simulated
			*l.of(node), err = parse(answer.Lines, peers)
			return err
		},
		Failed: func(err *nodetask.NoAnswerError) { node.Error = cmp.Or(node.Error, err.Reason) },
	}
}

// peersOf names, by address, the targets on other nodes.
func (r *Run) peersOf(node string, l layer) map[string]string {
	peers := map[string]string{}
	for name, target := range r.targets {
		address := target.PodIP
		if l == hostLayer {
			address = target.HostIP
		}
		if name != node {
			peers[address] = name
		}
	}
	return peers
}
