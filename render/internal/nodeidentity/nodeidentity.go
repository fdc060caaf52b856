// Package nodeidentity renders the servers that give each node's network daemons
// a certificate of their own, and keep each to its own node and pods.
package nodeidentity

import (
	"embed"
	"encoding/json"
	"slices"
	"strconv"

	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

const (
	namespace = names.NodeIdentityNamespace
	scc       = "hostnetwork-v2"
	// outlastSeconds is how long a server waits for, or outlives, its node's API server.
	outlastSeconds = 200

	configDir     = "/var/run/ovnkube-identity-config"
	certDir       = "/etc/webhook-cert"
	csrConditions = "additional-cert-acceptance-cond.json"
	podConditions = "additional-pod-admission-cond.json"
)

//go:embed scripts/*.sh
var scriptFiles embed.FS

// Runs says whether node identity is on, and has OVN-Kubernetes or Multus to serve.
func Runs(in operand.Input) bool { return in.NodeIdentity && (runsOVN(in) || in.Multus()) }

func runsOVN(in operand.Input) bool {
	return in.Spec.DefaultNetwork.Type == operv1.NetworkTypeOVNKubernetes
}

// Objects returns the approver, the webhook and its registration.
func Objects(in operand.Input) ([]operand.Object, error) {
	if !Runs(in) {
		return nil, nil
	}
	scripts, err := operand.Scripts(namespace, names.NodeIdentity+"-scripts", scriptFiles, "identity.sh")
	if err != nil {
		return nil, err
	}
	conditions, err := multusConditions()
	if err != nil {
		return nil, err
	}
	ns := operand.PrivilegedNamespace(namespace)
	// As under stock, these pods are admitted by an SCC, which also picks their user.
	delete(ns.Labels, "openshift.io/run-level")
	return slices.Concat(
		[]operand.Object{ns, operand.DefaultDeny(namespace)},
		access(),
		[]operand.Object{scripts, conditions, daemonSet(in, scripts, conditions), registration(in)},
	), nil
}

// multusConditions teaches the servers, which know OVN-Kubernetes already, about Multus.
func multusConditions() (*corev1.ConfigMap, error) {
	const multus = "system:multus"
	type condition struct {
		CommonNamePrefix      string   `json:"commonNamePrefix"`
		Organizations         []string `json:"organizations,omitempty"`
		Groups                []string `json:"groups,omitempty"`
		UserPrefixes          []string `json:"userPrefixes,omitempty"`
		AllowedPodAnnotations []string `json:"allowedPodAnnotations,omitempty"`
	}
	data := map[string]string{}
	for file, c := range map[string]condition{
		csrConditions: {
			CommonNamePrefix: multus, Organizations: []string{multus},
			Groups: []string{"system:nodes", multus, "system:authenticated"}, UserPrefixes: []string{"system:node", multus},
		},
		podConditions: {CommonNamePrefix: multus, AllowedPodAnnotations: []string{"k8s.v1.cni.cncf.io/network-status"}},
	} {
		text, err := json.Marshal([]condition{c})
		if err != nil {
			return nil, err
		}
		data[file] = string(text)
	}
	return operand.ConfigMap(namespace, "ovnkube-identity-cm", data), nil
}

func access() []operand.Object {
	const certificates, leases, sccRole = "certificates.k8s.io", names.NodeIdentity + "-leases", "system:openshift:scc:" + scc
	approve := operand.Verbs{"approve"}.On(certificates, "signers")
	approve.ResourceNames = []string{"kubernetes.io/kube-apiserver-client"}
	account := operand.Account{
		Namespace: namespace, Name: names.NodeIdentity, Role: names.NodeIdentity,
		ClusterRules: []rbacv1.PolicyRule{
			operand.Read().On("", "nodes", "pods"),
			operand.Read().On(certificates, "certificatesigningrequests"),
			operand.Verbs{"update"}.On(certificates, "certificatesigningrequests/approval"),
			approve,
			operand.EventsRule(),
		},
	}
	useSCC := operand.RoleBinding(namespace, sccRole, sccRole, account.Subject())
	useSCC.RoleRef.Kind = "ClusterRole"
	return append(account.Objects(),
		operand.Role(namespace, leases, operand.Verbs{"create", "get", "list", "update"}.On("coordination.k8s.io", "leases")),
		operand.RoleBinding(namespace, leases, leases, account.Subject()),
		useSCC,
	)
}

func daemonSet(in operand.Input, scripts, conditions *corev1.ConfigMap) *appsv1.DaemonSet {
	server := func(name, logLevel string, args ...string) operand.Container {
		return operand.Container{
			Name:     name,
			Image:    in.Images.OVN,
			Command:  operand.Script("identity.sh", name),
			Args:     append([]string{"--k8s-apiserver=" + apiServerURL(in)}, args...),
			Env:      map[string]string{"LOGLEVEL": logLevel},
			FieldEnv: map[string]string{"KUBERNETES_NODE_NAME": "spec.nodeName"},
			CPU:      "10m", Memory: "50Mi",
			Mounts: []operand.Mount{
				operand.ScriptsMount(scripts.Name),
				operand.ConfigMapAt(conditions.Name, configDir),
				operand.OptionalConfigMapAt("env-overrides", "/env"),
			},
		}
	}
	webhook := server("webhook", "2",
		"--disable-approver",
		"--webhook-host="+WebhookHost(in),
		"--webhook-port="+strconv.Itoa(webhookPort),
		"--webhook-cert-dir="+certDir,
		// ovnkube clears the hybrid overlay's annotations even when that is off.
		"--enable-hybrid-overlay",
		"--extra-allowed-user=system:serviceaccount:"+names.OVNNamespace+":"+names.OVNControlPlaneServiceAccount,
		"--wait-for-kubernetes-api="+strconv.Itoa(outlastSeconds)+"s",
		"--pod-admission-conditions="+configDir+"/"+podConditions,
	)
	webhook.Mounts = append(webhook.Mounts, operand.SecretAt(names.NodeIdentity+"-cert", certDir))
	approver := server("approver", "4", "--disable-webhook", "--csr-acceptance-conditions="+configDir+"/"+csrConditions)

	ds := operand.Workload{
		Namespace:      namespace,
		Name:           names.NodeIdentity,
		App:            names.NodeIdentity,
		ServiceAccount: names.NodeIdentity,
		Version:        in.ReleaseVersion,
		ReadAtStart:    []map[string]string{scripts.Data, conditions.Data},
		Containers:     []operand.Container{webhook, approver},
	}.DaemonSet()
	// The new pod shares the port with the old, so that the webhook is never down.
	ds.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{
		MaxSurge: new(intstr.FromString("100%")), MaxUnavailable: new(intstr.FromInt32(0)),
	}
	ds.Spec.Template.Annotations["openshift.io/required-scc"] = scc
	pod := &ds.Spec.Template.Spec
	pod.NodeSelector["node-role.kubernetes.io/master"] = ""
	pod.TerminationGracePeriodSeconds = new(int64(outlastSeconds))
	return ds
}
