// Package multinetworkpolicy renders the daemon that enforces policies on additional networks.
package multinetworkpolicy

import (
	"fmt"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/ptr"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/multus"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

const (
	name                = "multus-networkpolicy"
	stateDir            = "/var/lib/multi-networkpolicy"
	rulesDir, rulesFile = "/etc/multi-networkpolicy/rules", "custom-v6-rules.txt"
)

// Objects returns the daemon and its CRD if the spec asks for them. The daemon
// needs no rights beyond those of its account.
func Objects(in operand.Input) ([]operand.Object, error) {
	// ovnkube watches the kind even without Multus.
	watched := in.Multus() || in.Spec.DefaultNetwork.Type == operv1.NetworkTypeOVNKubernetes
	if !watched || !ptr.Deref(in.Spec.UseMultiNetworkPolicy, false) {
		return nil, nil
	}
	crd := operand.CRD{
		Group: "k8s.cni.cncf.io", Kind: "MultiNetworkPolicy", Versions: []string{"v1beta1"},
		Plural: "multi-networkpolicies", Singular: "multi-networkpolicy", ShortNames: []string{"multi-policy"},
	}.Object()
	if !in.Multus() {
		return []operand.Object{crd}, nil
	}
	rules := operand.ConfigMap(names.MultusNamespace, "multi-networkpolicy-custom-rules", map[string]string{rulesFile: discoveryRules(in)})
	daemonSet := operand.Workload{
		Namespace: names.MultusNamespace, Name: name, App: name,
		ServiceAccount: multus.ToolsAccount().Name,
		Version:        in.ReleaseVersion,
		ReadAtStart:    []map[string]string{rules.Data},
		Containers:     []operand.Container{daemon(in, rules.Name)},
	}.DaemonSet()
	return []operand.Object{crd, rules, daemonSet}, nil
}

func daemon(in operand.Input, rules string) operand.Container {
	args := []string{
		"--host-prefix=/host",
		"--container-runtime-endpoint=/run/crio/crio.sock",
		"--network-plugins=macvlan,sriov,ipvlan,bond",
		"--custom-v6-ingress-rule-file=" + rulesDir + "/" + rulesFile,
		"--custom-v6-egress-rule-file=" + rulesDir + "/" + rulesFile,
	}
	if usesIPTables(in) {
		args = append(args, "--pod-iptables="+stateDir+"/iptables")
	}
	return operand.Container{
		Name:     name,
		Image:    in.Images.MultiNetworkPolicy,
		Args:     args,
		NodeFlag: "--hostname-override",
		Env:      in.APIServerEnv(),
		CPU:      "100m", Memory: "80Mi",
		Privileged: true,
		Mounts:     []operand.Mount{operand.HostPath("/", "/host"), operand.SameHostPath(stateDir), operand.ConfigMapAt(rules, rulesDir)},
	}
}

// usesIPTables says whether the release's image predates the move to nftables.
func usesIPTables(in operand.Input) bool {
	release, err := version.ParseGeneric(in.ReleaseVersion)
	return err == nil && release.Major() == 4 && release.Minor() <= 21
}

// discoveryRules lets router and neighbour discovery through any policy, as IPv6 needs.
func discoveryRules(in operand.Input) (rules string) {
	const routerSolicitation, neighbourAdvertisement = 133, 136
	format := "icmpv6 type %d accept\n"
	if usesIPTables(in) {
		format = "-p icmpv6 --icmpv6-type %d -j ACCEPT\n"
	}
	for icmpType := routerSolicitation; icmpType <= neighbourAdvertisement; icmpType++ {
		rules += fmt.Sprintf(format, icmpType)
	}
	return rules
}
