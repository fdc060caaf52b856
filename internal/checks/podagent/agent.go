// Package podagent changes the MTU of running pods, with one script in two roles. A sweep brings a node to a
// stage and reports on it. A watcher brings each pod that is made afterwards to the stage of the last sweep.
package podagent

import (
	_ "embed" // the script
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
)

// script needs bash, ip, nsenter, flock, ovs-vsctl and ovsdb-client, which OVN-Kubernetes' image has.
//
//go:embed agent.sh
var script string

// The names of the containers, and of the script's roles.
const (
	SweepContainer = "sweep"
	WatchContainer = "watch"
)

// Stage is the state that every pod on a node is to be in.
type Stage struct {
	// ID sorts later, byte by byte, for each later stage or workflow. It has letters, digits and . _ : - alone.
	// A node that has seen a later ID changes nothing, and says so in Report.Wrong.
	ID string
	// Cap is the MTU of every route on OVN's interface. Zero lifts the caps.
	Cap uint32
	// Link is the MTU of both ends of every pod's veth. Zero leaves them alone.
	Link uint32
	// Last makes the node's watcher idle until a later stage.
	Last bool
}

// Sweep is the job that brings one node to a stage.
func Sweep(node string, stage Stage, answered func(Report), failed func(*nodetask.NoAnswerError)) *nodetask.Job {
	last := "0"
	if stage.Last {
		last = "1"
	}
	job := newJob(node, SweepContainer, "update of the pods")
	job.Env = append(job.Env,
		corev1.EnvVar{Name: "STAGE", Value: stage.ID},
		corev1.EnvVar{Name: "CAP", Value: strconv.FormatUint(uint64(stage.Cap), 10)},
		corev1.EnvVar{Name: "LINK", Value: strconv.FormatUint(uint64(stage.Link), 10)},
		corev1.EnvVar{Name: "LAST", Value: last},
	)
	job.Failed = failed
	job.Answered = func(answer nodetask.Answer) error {
		report, err := parse(answer)
		if err == nil {
			answered(report)
		}
		return err
	}
	return job
}

func newJob(node, role, what string) *nodetask.Job {
	return &nodetask.Job{
		Node: node, Container: role, What: what, Script: script, HostNetwork: true,
		Env: []corev1.EnvVar{{Name: "ROLE", Value: role}},
		Capabilities: []corev1.Capability{
			"NET_ADMIN",    // to change links and routes
			"SYS_ADMIN",    // to enter a pod's network namespace
			"DAC_OVERRIDE", // Open vSwitch's socket belongs to a user of its own
		},
		Mounts: []nodetask.Mount{
			{Name: "namespaces", Path: "/run/netns", FollowsHost: true},
			{Name: "openvswitch", Path: "/run/openvswitch"},
			{Name: "stage", Path: "/run/cnoctl", Own: true},
		},
	}
}
