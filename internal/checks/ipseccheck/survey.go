package ipseccheck

import (
	"cmp"
	_ "embed" // the script
	"encoding/json"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
)

//go:embed ipsec.sh
var script string

const (
	defaultGenevePort = 6081
	// nudged is how many other nodes each one pings, so that an idle cluster has something to encrypt.
	nudged = 3
	// dpuHostLabel marks a node whose tunnels end on its DPU. The IPsec pods keep off it.
	dpuHostLabel = "network.operator.openshift.io/dpu-host"
)

// Survey says how to measure.
type Survey struct {
	nodetask.Options
	// Selector limits the nodes that are asked; nil is all. Each must still reach every other node.
	Selector labels.Selector
	// Port is Geneve's, or 0 for the usual one.
	Port int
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
		return r.jobs(nodes, cmp.Or(s.Port, defaultGenevePort))
	})
	r.Run = nodetask.New(api, s.Options, nodetask.Task{Name: "ipsec", Rounds: []nodetask.Round{read}})
	return r
}

// Measurement is whole once a Step has said that the run is finished.
func (r *Run) Measurement() Measurement { return r.measured }

// endpoint is a node's end of the tunnels.
type endpoint struct {
	node, address string
	// managementPort is the node's own address on the pod network. A packet to it goes through the tunnel.
	managementPort string
}

func (r *Run) jobs(nodes nodetask.Nodes, port int) (jobs []*nodetask.Job) {
	isDPUHost := func(node corev1.Node) bool {
		_, is := node.Labels[dpuHostLabel]
		return is
	}
	var endpoints []endpoint
	for _, node := range nodes.Linux {
		if address, err := netip.ParseAddr(tunnelAddress(node)); err == nil && !isDPUHost(node) {
			endpoints = append(endpoints, endpoint{node.Name, address.String(), managementPort(node)})
		}
	}
	selected := slices.DeleteFunc(nodes.Selected, isDPUHost)
	r.measured = Measurement{Coverage: nodes.Coverage, Nodes: make([]Node, len(selected))}
	for i := range selected {
		node := &r.measured.Nodes[i]
		node.Name = selected[i].Name
		own := slices.IndexFunc(endpoints, func(e endpoint) bool { return e.node == node.Name })
		switch {
		case !nodetask.Ready(selected[i]):
			node.Error = nodetask.NotReady
		case own < 0:
			node.Error = "the node has no InternalIP for a tunnel to end at"
		default:
			jobs = append(jobs, r.job(node, slices.Concat(endpoints[own+1:], endpoints[:own]), port))
		}
	}
	return jobs
}

func (r *Run) job(node *Node, others []endpoint, port int) *nodetask.Job {
	peers := map[string]string{}
	var ports, tunnelEnds []string
	for _, other := range others {
		peers[other.address] = other.node
		if other.managementPort != "" && len(ports) < nudged {
			ports, tunnelEnds = append(ports, other.managementPort), append(tunnelEnds, other.address)
		}
	}
	return &nodetask.Job{
		Node: node.Name, Container: "ipsec", What: "IPsec probe", Script: script,
		Env: []corev1.EnvVar{
			nodetask.PeersEnv(peers),
			{Name: "PORT", Value: strconv.Itoa(port)},
			{Name: "NUDGE", Value: strings.Join(ports, " ")},
			{Name: "NUDGED", Value: strings.Join(tunnelEnds, " ")},
		},
		HostNetwork: true, HostPath: "/var/lib/openvswitch",
		// The kernel lists security associations only to NET_ADMIN. tcpdump sets its user as it starts,
		// and the certificate's directory is not root's.
		Capabilities: []corev1.Capability{"NET_ADMIN", "NET_RAW", "SETUID", "SETGID", "DAC_READ_SEARCH"},
		Answered: func(answer nodetask.Answer) (err error) {
			r.measured.Simulated = r.measured.Simulated || answer.Simulated
			node.State, err = parse(answer.Lines, peers)
			return err
		},
		Failed: func(err *nodetask.NoAnswerError) { node.Error = err.Reason },
	}
}

// tunnelAddress prefers what OVN-Kubernetes says it uses, which older releases do not publish.
func tunnelAddress(node corev1.Node) string {
	var addresses []string
	err := json.Unmarshal([]byte(node.Annotations["k8s.ovn.org/node-encap-ips"]), &addresses)
	if err == nil && len(addresses) > 0 {
		return addresses[0]
	}
	return nodetask.Address(node)
}

// managementPort returns the second address of the node's pod subnet, or nothing.
func managementPort(node corev1.Node) string {
	var subnets struct {
		Default []netip.Prefix `json:"default"`
	}
	err := json.Unmarshal([]byte(node.Annotations["k8s.ovn.org/node-subnets"]), &subnets)
	if err == nil && len(subnets.Default) > 0 {
		return subnets.Default[0].Addr().Next().Next().String()
	}
	return ""
}
