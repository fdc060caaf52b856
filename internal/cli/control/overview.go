package control

import (
	"cmp"
	"context"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/kube/workload"
)

// Pods counts the pods of the network operator's DaemonSets and Deployments.
type Pods struct {
	Ready   int32 `json:"ready"`
	Desired int32 `json:"desired"`
	// Workloads is sorted by namespace and name.
	Workloads []Workload `json:"workloads"`

	updating bool
}

// Workload is one DaemonSet or Deployment.
type Workload struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Ready     int32  `json:"ready"`
	Desired   int32  `json:"desired"`
}

// Unread is a part of the status that could not be read.
type Unread struct {
	What  string `json:"what"`
	Error string `json:"error"`
}

// Overview is Status with the add-ons, a verdict, and the facts that are too costly to read
// while following a workflow. On plain Kubernetes the add-ons are all there is, and the workflow is theirs.
func (s *Session) Overview(ctx context.Context) (st *Status, err error) {
	found, hidden, err := s.visibleAddons(ctx)
	if err != nil {
		return nil, err
	}
	if found != nil && found.Plain {
		st = statusOfAddons(found)
		st.Cluster, err = s.Identify(ctx)
	} else if st, err = s.Status(ctx); err == nil {
		st.Addons = found
		err = s.addDetails(ctx, st)
	}
	if err != nil {
		return nil, err
	}
	if hidden {
		st.Unread = append(st.Unread, Unread{"the add-ons", "you lack the permission"})
	}
	st.Judge()
	return st, nil
}

// addDetails fails only once the context has ended: the rest of a status is worth showing without them.
func (s *Session) addDetails(ctx context.Context, st *Status) error {
	applied := st.view.Records.Applied
	st.Network.addLayout(applied, st.machines.LinuxNodes())
	st.unfinished = s.unfinishedChange(st)
	if workloads, err := s.Cluster.NetworkWorkloads(ctx); err != nil {
		st.noteUnread("the network's pods", "daemonsets and deployments", err)
	} else {
		st.Pods = podsOf(workloads)
	}
	attachments, err := s.Cluster.AdditionalNetworks(ctx)
	if err != nil {
		st.noteUnread("the additional networks made outside the operator config", "network-attachment-definitions", err)
	}
	st.Network.AdditionalNetworks = additionalNetworks(applied, attachments)
	return context.Cause(ctx)
}

// unfinishedChange finds what follows an edit by hand, or the loss of a workflow's records.
func (s *Session) unfinishedChange(st *Status) string {
	applied := st.view.Records.Applied
	switch {
	case applied == nil || config.ThirdParty(applied):
		return ""
	case applied.Migration != nil && applied.Migration.NetworkType != "":
		return "a change of the network plugin is unfinished"
	case !lackedByMachines(applied, st.machines, s.managesHostSupport(st.Release)).IsZero():
		return "some nodes have yet to reboot into the configuration"
	case len(owedProofs(st.view, applied)) > 0:
		return "the last change lost its record before it was proven; repeat its command"
	}
	return ""
}

func (st *Status) noteUnread(what, resources string, err error) {
	why := err.Error()
	if apierrors.IsForbidden(err) {
		why = "you may not list " + resources
	}
	st.Unread = append(st.Unread, Unread{what, why})
}

func podsOf(states []workload.State) *Pods {
	pods := &Pods{Workloads: []Workload{}}
	for _, s := range states {
		// A Deployment's spare pod in a rollout must not make up for another workload's missing one.
		ready := min(s.Available, s.Desired)
		pods.Ready, pods.Desired = pods.Ready+ready, pods.Desired+s.Desired
		pods.updating = pods.updating || !s.Current()
		pods.Workloads = append(pods.Workloads, Workload{s.Kind, s.Namespace, s.Name, ready, s.Desired})
	}
	slices.SortStableFunc(pods.Workloads, func(a, b Workload) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return pods
}

func (n *Network) addLayout(applied *operv1.NetworkSpec, nodes int) {
	if applied == nil {
		return
	}
	n.ClusterNetwork, n.ServiceNetwork = applied.ClusterNetwork, applied.ServiceNetwork
	n.NodeSubnets = config.FreeNodeSubnets(applied, nodes)
	n.GatewayMode = config.GatewayMode(applied)
}

// additionalNetworks joins the attachments that exist with those that the operator has been asked for.
func additionalNetworks(applied *operv1.NetworkSpec, attachments []string) []string {
	attachments = append(attachments, config.AdditionalNetworks(applied)...)
	slices.Sort(attachments)
	return slices.Compact(attachments)
}
