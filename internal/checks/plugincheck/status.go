package plugincheck

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
)

func statusPublished(f *Facts) outcome {
	if !f.live {
		return all(f.mayPublish(), unchecked(needsCluster))
	}
	if why, lacks := f.lacks(liveConfig); lacks {
		return why
	}
	if missing := cluster.Unpublished(f.config); len(missing) > 0 && !f.builtIn() {
		return fail("the plugin's operator has not written %s", strings.Join(missing, ", "))
	}
	status := f.config.Status
	published := configv1.NetworkSpec{
		NetworkType: status.NetworkType, ClusterNetwork: status.ClusterNetwork, ServiceNetwork: status.ServiceNetwork,
	}
	parts := each(config.CheckClusterConfig(&published, config.Cluster{}), func(fault config.Fault) outcome {
		return fail("%s", strings.ReplaceAll(fault.String(), "spec.", "status."))
	})
	lowest, highest := 576, 65536
	if slices.ContainsFunc(prefixes(podPools(status)), func(p netip.Prefix) bool { return p.Addr().Is6() }) {
		lowest = 1280
	}
	if mtu := status.ClusterNetworkMTU; mtu < lowest || mtu > highest {
		parts = append(parts, fail("status.clusterNetworkMTU: %d is not between %d and %d", mtu, lowest, highest))
	}
	return all(append(parts, pass("%s, pods %s, Services %s, MTU %d", status.NetworkType,
		strings.Join(podPools(status), " "), strings.Join(status.ServiceNetwork, " "), status.ClusterNetworkMTU))...)
}

// mayPublish says whether the manifests let any of their workloads write the cluster config.
func (f *Facts) mayPublish() outcome {
	var accounts []account
	for _, d := range f.deployments {
		accounts = append(accounts, accountOf(d.Namespace, d.Spec.Template.Spec))
	}
	for _, ds := range f.daemonSets {
		accounts = append(accounts, accountOf(ds.Namespace, ds.Spec.Template.Spec))
	}
	if len(accounts) == 0 {
		return f.absent("Deployment")
	}
	verdict := f.absent("ClusterRoleBinding for the operator to write networks.config.openshift.io")
	for _, binding := range f.bindings {
		if !slices.ContainsFunc(binding.Subjects, func(s rbacv1.Subject) bool {
			return slices.ContainsFunc(accounts, func(a account) bool { return a.is(s) })
		}) {
			continue
		}
		name := binding.RoleRef.Name
		i := slices.IndexFunc(f.roles, func(role rbacv1.ClusterRole) bool { return role.Name == name })
		switch {
		case name == "cluster-admin", i >= 0 && slices.ContainsFunc(f.roles[i].Rules, writesClusterConfig):
			return pass("ClusterRole %s lets the operator write it", name)
		case i < 0, f.roles[i].AggregationRule != nil:
			verdict = unchecked("the rules of ClusterRole %s are not among the manifests", name)
		}
	}
	return verdict
}

// account is a ServiceAccount. Where its manifest gives no namespace, it may be in any.
type account struct{ namespace, name string }

func accountOf(namespace string, pod corev1.PodSpec) account {
	return account{namespace, cmp.Or(pod.ServiceAccountName, pod.DeprecatedServiceAccount, "default")}
}

// is reports whether a binding's subject takes in the account: by its name, as a user, or by a group of its.
func (a account) is(s rbacv1.Subject) bool {
	in := func(namespace string) bool { return a.namespace == "" || a.namespace == namespace }
	switch s.Kind {
	case rbacv1.UserKind:
		rest, found := strings.CutPrefix(s.Name, "system:serviceaccount:")
		namespace, name, _ := strings.Cut(rest, ":")
		return found && in(namespace) && name == a.name
	case rbacv1.GroupKind:
		namespace, found := strings.CutPrefix(s.Name, "system:serviceaccounts:")
		return found && in(namespace) || s.Name == "system:serviceaccounts" || s.Name == "system:authenticated"
	}
	return in(s.Namespace) && s.Name == a.name
}

func writesClusterConfig(rule rbacv1.PolicyRule) bool {
	has := func(list []string, wanted string) bool {
		return slices.Contains(list, wanted) || slices.Contains(list, "*")
	}
	writes := has(rule.Verbs, "patch") || has(rule.Verbs, "update")
	return has(rule.APIGroups, configv1.GroupName) && has(rule.Resources, "networks") && writes &&
		(len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, names.Singleton))
}

func podPools(status configv1.NetworkStatus) []string {
	return each(status.ClusterNetwork, func(pool configv1.ClusterNetworkEntry) string { return pool.CIDR })
}

// prefixes leaves out what does not parse, which the first check reports.
func prefixes(cidrs []string) (parsed []netip.Prefix) {
	for _, cidr := range cidrs {
		if prefix, err := netip.ParsePrefix(cidr); err == nil {
			parsed = append(parsed, prefix)
		}
	}
	return parsed
}

func statusTrue(f *Facts) outcome {
	if why, lacks := f.lacks(liveConfig, nodes, pods, services); lacks {
		return why
	}
	podIPs, serviceIPs := map[string][]string{}, map[string][]string{}
	for _, pod := range f.addressedPods(false) {
		podIPs[nameOf(pod.ObjectMeta)] = addressesOf(pod)
	}
	for _, service := range f.services {
		if ip := service.Spec.ClusterIP; ip != "" && ip != corev1.ClusterIPNone {
			serviceIPs[nameOf(service.ObjectMeta)] = append([]string{ip}, service.Spec.ClusterIPs...)
		}
	}
	status := f.config.Status
	return all(within("pod", podIPs, podPools(status)), within("Service", serviceIPs, status.ServiceNetwork),
		f.mtuHolds(status.ClusterNetworkMTU))
}

// within judges the addresses of objects, which are by name, against the published pools.
func within(noun string, addresses map[string][]string, cidrs []string) outcome {
	pools := prefixes(cidrs)
	if len(pools) == 0 {
		return unchecked("no network is published for %ss", noun)
	}
	if len(addresses) == 0 {
		return unchecked("no %s has an address yet", noun)
	}
	var strays []string
	for name, ips := range addresses {
		if i := slices.IndexFunc(ips, func(ip string) bool {
			address, err := netip.ParseAddr(ip)
			return err != nil || !slices.ContainsFunc(pools, func(pool netip.Prefix) bool { return pool.Contains(address) })
		}); i >= 0 {
			strays = append(strays, name+" at "+ips[i])
		}
	}
	slices.Sort(strays)
	if len(strays) > 0 {
		return fail("outside %s: %s", strings.Join(cidrs, " "), names.Counted(noun, strays))
	}
	return pass("every %s's address is in %s", noun, strings.Join(cidrs, " "))
}

func specFollowed(f *Facts) outcome {
	if why, lacks := f.lacks(liveConfig); lacks {
		return why
	}
	if fields := cluster.Unfollowed(f.config); len(fields) > 0 {
		return fail("the status differs from the spec in %s", strings.Join(fields, ", "))
	}
	if statusPublished(f).result != Pass {
		return unchecked("there is no status of the plugin's to compare; see check 1")
	}
	return pass("the status equals the spec")
}

func chosenByNetworkType(f *Facts) outcome {
	if why, lacks := f.lacks(liveConfig); lacks && f.live {
		return why
	}
	switch chosen := f.spec().DefaultNetwork.Type; {
	case len(f.legacy) > 0:
		return fail("a plugin is chosen as in OpenShift 3, which has no effect now, at %s", strings.Join(f.legacy, ", "))
	case f.builtIn():
		return fail("networkType is %s, which the network operator deploys itself", chosen)
	case !f.live && len(f.deployments)+len(f.daemonSets) == 0:
		return f.absent("Deployment or DaemonSet")
	case chosen != "":
		return pass("networkType is %s", chosen)
	case f.live:
		return fail("the cluster config has no networkType")
	}
	return pass("the manifests install it, and leave networkType to the install-config")
}
