// Package access lists the permissions that cnoctl needs, and asks the API server which are missing.
package access

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/names"
)

// Rule is the verbs needed on one resource. An empty Namespace is the whole cluster, and an empty Name any object.
type Rule struct {
	Verbs                            []string
	Group, Resource, Namespace, Name string
}

const (
	configGroup   = "config.openshift.io"
	operatorGroup = "operator.openshift.io"
	machineGroup  = "machineconfiguration.openshift.io"
	leaseGroup    = "coordination.k8s.io"
)

func verbs(list string) []string { return strings.Fields(list) }

// Read is what status, history and a dry run need.
func Read() []Rule {
	read := verbs("get list watch")
	return []Rule{
		{Verbs: read, Group: operatorGroup, Resource: "networks"},
		{Verbs: read, Group: configGroup, Resource: "networks"},
		{Verbs: read, Group: configGroup, Resource: "infrastructures"},
		{Verbs: read, Group: configGroup, Resource: "clusteroperators"},
		{Verbs: verbs("get"), Group: configGroup, Resource: "clusterversions"},
		{Verbs: verbs("get"), Group: configGroup, Resource: "featuregates"},
		{Verbs: verbs("get"), Group: configGroup, Resource: "proxies"},
		{Verbs: verbs("get"), Group: operatorGroup, Resource: "machineconfigurations"},
		{Verbs: read, Group: machineGroup, Resource: "machineconfigs"},
		{Verbs: read, Group: machineGroup, Resource: "machineconfigpools"},
		{Verbs: read, Group: machineGroup, Resource: "controllerconfigs"},
		{Verbs: read, Resource: "nodes"},
		{Verbs: verbs("get"), Resource: "namespaces"},
		{Verbs: read, Group: "apps", Resource: "daemonsets"},
		{Verbs: read, Group: "apps", Resource: "deployments"},
		{Verbs: read, Resource: "configmaps", Namespace: names.Namespace},
		{Verbs: verbs("get"), Group: leaseGroup, Resource: "leases", Namespace: names.Namespace},
	}
}

// Inspect is what the preflight and the search for a held drain use. Without it they say what they could not check,
// and a live change that cannot see guests and networks is refused.
func Inspect() []Rule {
	list := verbs("list")
	return []Rule{
		{Verbs: list, Group: "policy", Resource: "poddisruptionbudgets"},
		{Verbs: list, Resource: "pods"},
		{Verbs: list, Group: "k8s.cni.cncf.io", Resource: "network-attachment-definitions"},
		{Verbs: list, Group: "k8s.ovn.org", Resource: "userdefinednetworks"},
		{Verbs: list, Group: "k8s.ovn.org", Resource: "clusteruserdefinednetworks"},
		{Verbs: list, Group: "kubevirt.io", Resource: "virtualmachineinstances"},
		{Verbs: list, Group: "node.k8s.io", Resource: "runtimeclasses"},
		{Verbs: list, Group: "nmstate.io", Resource: "nodenetworkconfigurationpolicies"},
		{Verbs: list, Group: "autoscaling.openshift.io", Resource: "machineautoscalers"},
		{Verbs: list, Group: "machine.openshift.io", Resource: "machinehealthchecks"},
	}
}

// Submit is what it takes, beside Read, to start a workflow.
func Submit() []Rule {
	return []Rule{
		{Verbs: verbs("create"), Resource: "configmaps", Namespace: names.Namespace},
		{Verbs: verbs("patch"), Resource: "configmaps", Namespace: names.Namespace, Name: names.JournalConfigMap},
		{Verbs: verbs("patch"), Resource: "configmaps", Namespace: names.Namespace, Name: names.AppliedConfigMap},
		{Verbs: verbs("create"), Resource: "events", Namespace: names.Namespace},
		// Natively the operator makes this edit, but only on behalf of someone who could.
		{Verbs: verbs("patch"), Group: operatorGroup, Resource: "networks", Name: names.Singleton},
	}
}

// Drive is what it takes, beside Read and Submit, to advance a workflow beside the stock operator.
func Drive() []Rule {
	return []Rule{
		{Verbs: verbs("patch"), Group: operatorGroup, Resource: "networks/status", Name: names.Singleton},
		EditClusterConfig(),
		PausePools(),
		{Verbs: verbs("create patch delete"), Group: machineGroup, Resource: "machineconfigs"},
		{Verbs: verbs("patch"), Resource: "configmaps", Namespace: names.Namespace, Name: names.HostMTUConfigMap},
		{Verbs: verbs("patch delete"), Resource: "configmaps", Namespace: names.Namespace, Name: names.BootsConfigMap},
		{Verbs: verbs("get"), Resource: "configmaps", Namespace: names.OVNNamespace, Name: names.OVNConfig},
		{Verbs: verbs("list"), Group: "k8s.cni.cncf.io", Resource: "network-attachment-definitions"},
		{Verbs: verbs("create"), Group: leaseGroup, Resource: "leases", Namespace: names.Namespace},
		{Verbs: verbs("update"), Group: leaseGroup, Resource: "leases", Namespace: names.Namespace, Name: names.RunnerLease},
	}
}

// HoldUpgrades is what it takes to hold cluster upgrades back beside the stock operator. A workflow runs without it.
func HoldUpgrades() []Rule {
	return []Rule{
		{Verbs: verbs("create"), Group: configGroup, Resource: "clusteroperators"},
		{Verbs: verbs("delete"), Group: configGroup, Resource: "clusteroperators", Name: names.UpgradeHold},
		{Verbs: verbs("patch"), Group: configGroup, Resource: "clusteroperators/status", Name: names.UpgradeHold},
	}
}

// EditClusterConfig is what it takes to change pools, and the other fields of the cluster config.
func EditClusterConfig() Rule {
	return Rule{Verbs: verbs("patch"), Group: configGroup, Resource: "networks", Name: names.Singleton}
}

// PausePools is what pause, abort and a merged round of reboots take.
func PausePools() Rule {
	return Rule{Verbs: verbs("patch"), Group: machineGroup, Resource: "machineconfigpools"}
}

// ForceReset is what force-reset needs on top.
func ForceReset() []Rule {
	return []Rule{{Verbs: verbs("delete"), Resource: "configmaps", Namespace: names.Namespace, Name: names.AppliedConfigMap}}
}

// Cleanup is what cleanup needs, beside Read and Submit.
func Cleanup() []Rule {
	return []Rule{
		{Verbs: verbs("patch"), Group: operatorGroup, Resource: "networks/status", Name: names.Singleton},
		{Verbs: verbs("patch"), Group: configGroup, Resource: "clusteroperators/status", Name: names.ClusterOperator},
		{Verbs: verbs("patch"), Group: configGroup, Resource: "clusteroperators", Name: names.ClusterOperator},
		PausePools(),
		{Verbs: verbs("delete"), Resource: "configmaps", Namespace: names.Namespace, Name: names.JournalConfigMap},
		{Verbs: verbs("delete"), Resource: "configmaps", Namespace: names.Namespace, Name: names.BootsConfigMap},
		{Verbs: verbs("delete"), Group: leaseGroup, Resource: "leases", Namespace: names.Namespace, Name: names.RunnerLease},
		{Verbs: verbs("list delete"), Resource: "events", Namespace: names.Namespace},
	}
}

// CheckMTU is what the node task needs, beside Read: check mtu, check hosts, check ipsec and a workflow's proofs.
func CheckMTU() []Rule {
	return []Rule{
		{Verbs: verbs("create list delete deletecollection"), Resource: "pods", Namespace: names.Namespace},
		{Verbs: verbs("create get list deletecollection"), Group: "networking.k8s.io", Resource: "networkpolicies", Namespace: names.Namespace},
	}
}

// ChangeLive is what it takes, beside Drive, to advance a live change of the MTU: the node task, and restarts of ovnkube-node.
func ChangeLive() []Rule {
	return append(CheckMTU(), Rule{Verbs: verbs("list delete"), Resource: "pods", Namespace: names.OVNNamespace})
}

// ExpireProbes is what it takes to have Kubernetes remove the pods of a node task that was killed. A task runs without it.
func ExpireProbes() []Rule {
	return []Rule{{Verbs: verbs("create patch deletecollection"), Group: "batch", Resource: "jobs", Namespace: names.Namespace}}
}

// Object names what a rule covers, as in "configmaps applied-cluster in namespace x".
func (r Rule) Object() string {
	resource, subresource, _ := strings.Cut(r.Resource, "/")
	text := strings.TrimSuffix(resource+"."+r.Group, ".")
	if subresource != "" {
		text += "/" + subresource
	}
	if r.Name != "" {
		text += " " + r.Name
	}
	if r.Namespace != "" {
		text += " in namespace " + r.Namespace
	}
	return text
}

// Missing returns a line for each rule that the user lacks, with the verbs that are missing.
func Missing(ctx context.Context, c client.Writer, rules []Rule) ([]string, error) {
	// One question settles it for a cluster administrator.
	if denied, err := deniedVerbs(ctx, c, Rule{Group: "*", Resource: "*", Verbs: []string{"*"}}); err == nil && len(denied) == 0 {
		return nil, nil
	}
	lines := make([]string, len(rules))
	var group errgroup.Group
	for i, rule := range rules {
		group.Go(func() error {
			denied, err := deniedVerbs(ctx, c, rule)
			if len(denied) > 0 {
				lines[i] = strings.Join(denied, ", ") + " on " + rule.Object()
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, fmt.Errorf("checking permissions: %w", err)
	}
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" }), nil
}

func deniedVerbs(ctx context.Context, c client.Writer, rule Rule) (denied []string, err error) {
	resource, subresource, _ := strings.Cut(rule.Resource, "/")
	for _, verb := range rule.Verbs {
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
			ResourceAttributes: &authorizationv1.ResourceAttributes{
				Verb: verb, Group: rule.Group, Resource: resource, Subresource: subresource, Namespace: rule.Namespace, Name: rule.Name,
			},
		}}
		if err := c.Create(ctx, review); err != nil {
			return nil, err
		}
		if !review.Status.Allowed {
			denied = append(denied, verb)
		}
	}
	return denied, nil
}
