package hostcheck

import (
	_ "embed" // the script
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
)

//go:embed hosts.sh
var script string

// Survey says how to measure.
type Survey struct {
	nodetask.Options
	// Selector limits the nodes; nil is all.
	Selector labels.Selector
	// ProbeSize, if it is not 0, has each node send packets of that size to up to three others.
	ProbeSize int
}

// Run is one survey under way.
type Run struct {
	*nodetask.Run
	measured Measurement
}

// Start prepares a run, and sends no request.
func (s Survey) Start(api client.Client) *Run {
	r := &Run{}
	read := nodetask.FromNodes(api, s.Selector, func(nodes nodetask.Nodes) []*nodetask.Job {
		return r.jobs(nodes, s.ProbeSize)
	})
	r.Run = nodetask.New(api, s.Options, nodetask.Task{Name: "hosts", Rounds: []nodetask.Round{read}})
	return r
}

// Measurement is whole once a Step has said that the run is finished.
func (r *Run) Measurement() Measurement { return r.measured }

func (r *Run) jobs(nodes nodetask.Nodes, probeSize int) (jobs []*nodetask.Job) {
	r.measured = Measurement{Coverage: nodes.Coverage, ProbeSize: probeSize, Nodes: make([]Node, len(nodes.Selected))}
	ring := slices.DeleteFunc(slices.Clone(nodes.Linux), func(node corev1.Node) bool {
		return !nodetask.Ready(node) || nodetask.Address(node) == ""
	})
	for i, selected := range nodes.Selected {
		node := &r.measured.Nodes[i]
		node.Name = selected.Name
		switch {
		case !nodetask.Ready(selected):
			node.Error = nodetask.NotReady
		case probeSize == 0:
			jobs = append(jobs, r.job(node, nil))
		case nodetask.Address(selected) == "" && len(nodes.Linux) > 1:
			node.Error = "the node has no InternalIP for others to send to"
		default:
			jobs = append(jobs, r.job(node, peersOf(node.Name, ring)))
		}
	}
	return jobs
}

// peersOf names, by address, a node's two neighbours and the node opposite. So every node also receives.
func peersOf(name string, ring []corev1.Node) map[string]string {
	peers := map[string]string{}
	own := slices.IndexFunc(ring, func(node corev1.Node) bool { return node.Name == name })
	if own < 0 {
		return peers
	}
	for _, distance := range []int{1, len(ring) - 1, len(ring) / 2} {
		if peer := ring[(own+distance)%len(ring)]; peer.Name != name {
			peers[nodetask.Address(peer)] = peer.Name
		}
	}
	return peers
}

func (r *Run) job(node *Node, peers map[string]string) *nodetask.Job {
	// The script runs the host's own nmcli and ovs-vsctl, and the latter's socket is not root's.
	capabilities := []corev1.Capability{"SYS_CHROOT", "DAC_OVERRIDE"}
	if len(peers) > 0 {
		capabilities = append(capabilities, "NET_RAW")
	}
	return &nodetask.Job{
		Node: node.Name, Container: "hosts", What: "host probe", Script: script,
		Env: []corev1.EnvVar{
			nodetask.PeersEnv(peers),
			{Name: "SIZE", Value: strconv.Itoa(r.measured.ProbeSize)},
		},
		HostNetwork: true, HostPath: "/", Capabilities: capabilities,
		Answered: func(answer nodetask.Answer) (err error) {
			r.measured.Simulated = r.measured.Simulated || answer.Simulated
			node.Host, node.Paths, err = parse(answer.Lines, peers)
			return err
		},
		Failed: func(err *nodetask.NoAnswerError) { node.Error = err.Reason },
	}
}
