package control

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/terminal"
)

// warnOfDeletedNetworks names each additional network that a plan deletes, and counts the pods attached to it.
func (s *Session) warnOfDeletedNetworks(ctx context.Context, p *Proposal) error {
	deleted := config.DeletedNetworks(p.Plan.Goal(), p.Plan.From)
	if len(deleted) == 0 {
		return nil
	}
	attached, err := s.podsByNetwork(ctx)
	if err != nil && !apierrors.IsForbidden(err) {
		return fmt.Errorf("listing pods: %w", err)
	}
	// The warnings are stored with the plan, whose size is bounded.
	const mostWarnings = 20
	for i, network := range deleted {
		if i == mostWarnings {
			p.warn("also deleted: " + names.Counted("additional network", deleted[i:]))
			break
		}
		pods := "No pod is attached to it"
		if err != nil {
			pods = "Its pods were not counted: you may not list pods"
		} else if users := attached[network]; len(users) > 0 {
			pods = fmt.Sprintf("It has %s attached (%s), and no pod that asks for it will start",
				terminal.Count(len(users), "pod"), names.Few(users))
		}
		p.warn(config.NetworkDeletion(network).String() + ". " + pods)
	}
	return nil
}

// podsByNetwork reads every pod, since none can be selected by an annotation.
func (s *Session) podsByNetwork(ctx context.Context) (map[string][]string, error) {
	attached := map[string][]string{}
	err := kube.EachPod(ctx, s.Cluster.Live, func(pod *corev1.Pod) {
		for _, network := range networksOf(pod) {
			attached[network] = append(attached[network], pod.Namespace+"/"+pod.Name)
		}
	})
	return attached, err
}

// networksOf names, as namespace/name, the networks that a pod asks Multus for or has been given.
func networksOf(pod *corev1.Pod) (networks []string) {
	if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return nil
	}
	for _, key := range []string{"k8s.v1.cni.cncf.io/networks", "k8s.v1.cni.cncf.io/network-status"} {
		for _, each := range selections(pod.Annotations[key]) {
			name, _, _ := strings.Cut(strings.TrimSpace(each.Name), "@")
			if !strings.Contains(name, "/") {
				name = cmp.Or(each.Namespace, pod.Namespace) + "/" + name
			}
			networks = append(networks, name)
		}
	}
	slices.Sort(networks)
	return slices.Compact(networks)
}

type selection struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

// selections reads either form of Multus's annotation: a JSON list, or names with commas between them.
func selections(annotation string) (all []selection) {
	if annotation == "" || json.Unmarshal([]byte(annotation), &all) == nil {
		return all
	}
	for name := range strings.SplitSeq(annotation, ",") {
		all = append(all, selection{Name: name})
	}
	return all
}
