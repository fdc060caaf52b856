// Package plugincheck says whether a third-party network plugin meets OpenShift's requirements.
//
// Manifests or Gather collects the Facts, and writes nothing. Judge is pure.
package plugincheck

import (
	"cmp"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/cnoctl/cnoctl/internal/config"
)

// Options are what only the user can know.
type Options struct {
	// Namespaces hold the vendor's workloads. In a folder, none means all.
	Namespaces []string
	// Operator names the operator's Deployment, where there are several.
	Operator string
	// OwnProxy says that the plugin serves Services itself.
	OwnProxy bool
	// Joined says that the third probe namespace has been joined to the first.
	Joined bool
}

// source is a part of the Facts that may be unknown.
type source int

const (
	liveConfig source = iota // the cluster config, with its status
	operatorConfig
	workloads // the vendor's
	olm
	operands // Multus and kube-proxy
	nodes
	pods
	services
)

// Facts are what Judge goes by.
type Facts struct {
	options Options
	// live is false for a folder.
	live bool
	now  time.Time
	// unknown says why a source could not be read.
	unknown map[source]string

	config      *configv1.Network
	operator    *operv1.Network
	deployments []appsv1.Deployment
	daemonSets  []appsv1.DaemonSet
	csvs        []clusterServiceVersion

	// Only a cluster has these.
	multus, kubeProxy *appsv1.DaemonSet
	nodes             []corev1.Node
	pods              []corev1.Pod
	services          []corev1.Service

	// Only a folder has these.
	roles    []rbacv1.ClusterRole
	bindings []rbacv1.ClusterRoleBinding
	// legacy names the places that choose a plugin as OpenShift 3 did.
	legacy []string
	files  []FileProblem
}

const (
	olmGroup = "operators.coreos.com"
	csvKind  = "ClusterServiceVersion"
)

// clusterServiceVersion is the part of OLM's object that the checks read.
type clusterServiceVersion struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Install struct {
			Spec struct {
				Deployments []csvDeployment `json:"deployments"`
			} `json:"spec"`
		} `json:"install"`
	} `json:"spec"`
	Status struct {
		Phase string `json:"phase"`
	} `json:"status"`
}

type csvDeployment struct {
	Name string                `json:"name"`
	Spec appsv1.DeploymentSpec `json:"spec"`
}

// specOf returns what the CSV would make of a Deployment, or nil if it does not name it.
func (c clusterServiceVersion) specOf(d appsv1.Deployment) *appsv1.DeploymentSpec {
	for _, named := range c.Spec.Install.Spec.Deployments {
		if named.Name == d.Name {
			return &named.Spec
		}
	}
	return nil
}

// lacks gives the reason if one of the sources is unknown.
func (f *Facts) lacks(sources ...source) (outcome, bool) {
	for _, s := range sources {
		if why := f.unknown[s]; why != "" {
			return unchecked("%s", why), true
		}
	}
	return outcome{}, false
}

// absent is the failure for something missing, unless it may be in a file that could not be read.
func (f *Facts) absent(what string) outcome {
	switch {
	case f.live:
		return fail("there is no %s in namespace %s", what, strings.Join(f.options.Namespaces, " or "))
	case anyBroken(f.files):
		return unchecked("there is no %s in the files that could be read", what)
	}
	return fail("there is no %s among the manifests", what)
}

// operators picks the operator's Deployment: the one that the user names, or else
// those that OLM is to own, or else those called an operator, or else all.
func (f *Facts) operators() []appsv1.Deployment {
	if name := f.options.Operator; name != "" {
		return keep(f.deployments, func(d appsv1.Deployment) bool { return d.Name == name })
	}
	for _, is := range []func(appsv1.Deployment) bool{
		func(d appsv1.Deployment) bool { return len(f.csvsOf(d)) > 0 },
		func(d appsv1.Deployment) bool { return strings.Contains(d.Name, "operator") },
	} {
		if found := keep(f.deployments, is); len(found) > 0 {
			return found
		}
	}
	return f.deployments
}

// eachOperator judges the operator's Deployments.
func (f *Facts) eachOperator(judge func(appsv1.Deployment) outcome) outcome {
	if why, lacks := f.lacks(workloads); lacks {
		return why
	}
	operators := f.operators()
	if len(operators) == 0 {
		return f.absent(strings.TrimSpace("Deployment " + f.options.Operator))
	}
	return all(each(operators, judge)...)
}

func (f *Facts) csvsOf(d appsv1.Deployment) []clusterServiceVersion {
	// A bundle's CSV has a placeholder for a namespace.
	return keep(f.csvs, func(c clusterServiceVersion) bool {
		return c.specOf(d) != nil && (!f.live || c.Namespace == d.Namespace)
	})
}

// spec is the operator config with the cluster config merged in. It is empty where there is neither.
func (f *Facts) spec() *operv1.NetworkSpec {
	spec := &cmp.Or(f.operator, &operv1.Network{}).Spec
	if f.config == nil {
		return spec
	}
	return config.Merge(&f.config.Spec, spec)
}

// builtIn reports whether the network type is one that the network operator deploys itself.
func (f *Facts) builtIn() bool { return !config.ThirdParty(f.spec()) }

func (f *Facts) multusDisabled() bool { return ptr.Deref(f.spec().DisableMultiNetwork, false) }

func (f *Facts) linuxNodes() []corev1.Node {
	return keep(f.nodes, func(n corev1.Node) bool { return n.Labels[corev1.LabelOSStable] != "windows" })
}

// linuxDaemonSets leaves out a vendor's agent for Windows, whose hosts have other folders and no masters.
func (f *Facts) linuxDaemonSets() []appsv1.DaemonSet {
	return keep(f.daemonSets, func(ds appsv1.DaemonSet) bool {
		pod := ds.Spec.Template.Spec
		return pod.NodeSelector[corev1.LabelOSStable] != string(corev1.Windows) && (pod.OS == nil || pod.OS.Name != corev1.Windows)
	})
}

// addressedPods returns the pods on Linux nodes that hold an address just now, on the host's network or on the plugin's.
func (f *Facts) addressedPods(hostNetwork bool) []corev1.Pod {
	linux := map[string]bool{}
	for _, node := range f.linuxNodes() {
		linux[node.Name] = true
	}
	return keep(f.pods, func(p corev1.Pod) bool {
		ended := p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed
		return !ended && p.Status.PodIP != "" && p.Spec.HostNetwork == hostNetwork && linux[p.Spec.NodeName]
	})
}

func addressesOf(pod corev1.Pod) []string {
	return append(each(pod.Status.PodIPs, func(ip corev1.PodIP) string { return ip.IP }), pod.Status.PodIP)
}

func nameOf(meta metav1.ObjectMeta) string {
	return strings.TrimPrefix(meta.Namespace+"/"+meta.Name, "/")
}

func keep[T any](list []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !wanted(item) })
}

func each[T, U any](list []T, convert func(T) U) []U {
	out := make([]U, len(list))
	for i, item := range list {
		out[i] = convert(item)
	}
	return out
}
