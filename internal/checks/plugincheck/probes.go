package plugincheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	routev1 "github.com/openshift/api/route/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/checks/pluginprobe"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
)

const (
	ownNamespace    = "cnoctl-probe-a"
	otherNamespace  = "cnoctl-probe-b"
	joinedNamespace = "cnoctl-probe-c"
	clientName      = "client"

	// ProbeLabel is on the probes' namespaces, and gives each probe pod's name.
	ProbeLabel = "cnoctl.io/probe"

	// podsService gives each server a name, and openService stands in front of the far one.
	podsService, openService = "pods", "open"
	accountName              = "probe"
	serverPort               = 8080
	// hostPort is in the range that OpenShift keeps open between nodes.
	hostPort = 9876

	registryNamespace, registryService = "openshift-image-registry", "image-registry"
)

// The targets. The first four are also the names of server pods.
const (
	toNear        = "near"
	toFar         = "far"
	toDenied      = "denied"
	toAllowed     = "allowed"
	toServiceIP   = "service-ip"
	toServiceName = "service-name"
	toHostPort    = "host-port"
	toRegistry    = "registry"
	toRoute       = "route"
	toOutside     = "outside"
)

func ownClient() probe    { return probe{ownNamespace, clientName} }
func otherClient() probe  { return probe{otherNamespace, clientName} }
func joinedClient() probe { return probe{joinedNamespace, clientName} }
func nearHost() probe     { return probe{ownNamespace, "host-near"} }
func farHost() probe      { return probe{ownNamespace, "host-far"} }

// ProbeOptions are the user's part of the probes.
type ProbeOptions struct {
	// Image has cnoctl on its PATH.
	Image string
	// Outside is a HOST:PORT beyond the cluster, or empty.
	Outside string
	// Interfaces are patterns for the names of the plugin's interfaces on a host.
	Interfaces []string
}

// site is where the probes run, and what there is for them to reach.
type site struct {
	ProbeOptions
	near, far corev1.Node
	// routeHost is empty without a router.
	routeHost string
	registry  bool
}

// Probes returns the objects whose pods gather the evidence about traffic. It creates none of them.
func Probes(ctx context.Context, api client.Reader, options ProbeOptions) ([]*unstructured.Unstructured, error) {
	var list corev1.NodeList
	if err := api.List(ctx, &list); err != nil {
		return nil, fmt.Errorf("listing the nodes: %w", err)
	}
	waiting := cluster.NodesWithoutNetwork(list.Items)
	usable := keep((&Facts{nodes: list.Items}).linuxNodes(), func(n corev1.Node) bool { return !slices.Contains(waiting, n.Name) })
	if len(usable) == 0 {
		return nil, errors.New("no Linux node is Ready, so no probe could run; see: cnoctl check plugin")
	}
	slices.SortFunc(usable, func(a, b corev1.Node) int {
		return cmp.Or(cmp.Compare(len(a.Spec.Taints), len(b.Spec.Taints)), cmp.Compare(a.Name, b.Name))
	})
	s := site{ProbeOptions: options, near: usable[0], far: usable[min(1, len(usable)-1)]}
	ingress, err := kube.Find[configv1.Ingress](ctx, api, "", names.Singleton)
	if err != nil {
		return nil, fmt.Errorf("reading the ingress config: %w", err)
	}
	if ingress != nil && ingress.Spec.Domain != "" {
		s.routeHost = ownNamespace + "." + ingress.Spec.Domain
	}
	registry, err := kube.Find[corev1.Service](ctx, api, registryNamespace, registryService)
	if err != nil {
		return nil, fmt.Errorf("looking for the registry: %w", err)
	}
	s.registry = registry != nil

	var objects []*unstructured.Unstructured
	// Policies and Services come before pods, which must find them in force.
	for _, obj := range slices.Concat(namespaces(), policies(), s.services(), s.pods()) {
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
		if err != nil {
			return nil, err
		}
		delete(fields, "status")
		objects = append(objects, &unstructured.Unstructured{Object: fields})
	}
	return objects, nil
}

func core(kind string) metav1.TypeMeta { return metav1.TypeMeta{APIVersion: "v1", Kind: kind} }

func inOwn(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: ownNamespace, Name: name}
}

func namespaces() (objects []client.Object) {
	for _, name := range []string{ownNamespace, otherNamespace, joinedNamespace} {
		labels := map[string]string{ProbeLabel: "true"}
		if name == ownNamespace {
			// For the host network and the host port.
			labels["pod-security.kubernetes.io/enforce"], labels["pod-security.kubernetes.io/warn"] = "privileged", "privileged"
			labels["security.openshift.io/scc.podSecurityLabelSync"] = "false"
		}
		objects = append(objects,
			&corev1.Namespace{TypeMeta: core("Namespace"), ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}},
			// A new namespace has no default account yet.
			&corev1.ServiceAccount{
				TypeMeta: core("ServiceAccount"), ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: accountName},
				AutomountServiceAccountToken: new(false),
			},
		)
	}
	return objects
}

func policies() []client.Object {
	policy := func(server string, rules ...networkingv1.NetworkPolicyIngressRule) client.Object {
		return &networkingv1.NetworkPolicy{
			TypeMeta:   metav1.TypeMeta{APIVersion: networkingv1.SchemeGroupVersion.String(), Kind: "NetworkPolicy"},
			ObjectMeta: inOwn(server),
			Spec: networkingv1.NetworkPolicySpec{
				PodSelector: metav1.LabelSelector{MatchLabels: map[string]string{ProbeLabel: server}},
				PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}, Ingress: rules,
			},
		}
	}
	other := &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: otherNamespace}}
	return []client.Object{
		policy(toDenied),
		policy(toAllowed, networkingv1.NetworkPolicyIngressRule{
			From: []networkingv1.NetworkPolicyPeer{{NamespaceSelector: other}},
		}),
	}
}

const serverLabel = ProbeLabel + "-server"

func (s site) services() []client.Object {
	ports := []corev1.ServicePort{{Port: serverPort, TargetPort: intstr.FromInt32(serverPort)}}
	objects := []client.Object{
		&corev1.Service{TypeMeta: core("Service"), ObjectMeta: inOwn(podsService), Spec: corev1.ServiceSpec{
			ClusterIP: corev1.ClusterIPNone, Selector: map[string]string{serverLabel: "true"}, Ports: ports,
		}},
		&corev1.Service{
			TypeMeta: core("Service"), ObjectMeta: inOwn(openService),
			Spec: corev1.ServiceSpec{Selector: map[string]string{ProbeLabel: toFar}, Ports: ports},
		},
	}
	if s.routeHost == "" {
		return objects
	}
	return append(objects, &routev1.Route{
		TypeMeta: metav1.TypeMeta{APIVersion: routev1.GroupVersion.String(), Kind: "Route"}, ObjectMeta: inOwn(openService),
		Spec: routev1.RouteSpec{
			Host: s.routeHost, To: routev1.RouteTargetReference{Kind: "Service", Name: openService, Weight: new(int32(100))},
		},
	})
}

// targets gives the URL of each target that exists.
func (s site) targets() map[string]string {
	url := func(scheme, host string, port int) string {
		return scheme + "://" + net.JoinHostPort(host, strconv.Itoa(port))
	}
	targets := map[string]string{
		toServiceName: url("http", openService+"."+ownNamespace+".svc", serverPort),
		// The kubelet fills this in as tcp://IP:PORT, within the Service's namespace.
		toServiceIP: "$(" + strings.ToUpper(openService) + "_PORT)",
	}
	for _, server := range []string{toNear, toFar, toDenied, toAllowed} {
		targets[server] = url("http", server+"."+podsService+"."+ownNamespace+".svc", serverPort)
	}
	if address := nodetask.Address(s.far); address != "" {
		targets[toHostPort] = url("http", address, hostPort)
	}
	if s.registry {
		targets[toRegistry] = url("tcp", registryService+"."+registryNamespace+".svc", 5000)
	}
	if s.routeHost != "" {
		targets[toRoute] = url("http", s.routeHost, 80)
	}
	if s.Outside != "" {
		targets[toOutside] = "tcp://" + s.Outside
	}
	return targets
}

func (s site) pods() []client.Object {
	far := s.server(toFar, s.far)
	far.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: serverPort, HostPort: hostPort}}
	return []client.Object{
		s.server(toNear, s.near), far, s.server(toDenied, s.far), s.server(toAllowed, s.far),
		s.client(ownClient(), s.near, toNear, toFar, toServiceIP, toServiceName, toRegistry, toRoute, toOutside),
		s.client(otherClient(), s.near, toFar, toDenied, toAllowed, toServiceName, toRegistry, toRoute, toOutside),
		s.client(joinedClient(), s.near, toFar),
		s.onHost(s.client(nearHost(), s.near, toNear, toFar, toHostPort, toRoute)),
		s.onHost(s.client(farHost(), s.far, toNear, toFar)),
	}
}

func (s site) pod(p probe, node corev1.Node, args ...string) *corev1.Pod {
	return &corev1.Pod{
		TypeMeta:   core("Pod"),
		ObjectMeta: metav1.ObjectMeta{Namespace: p.namespace, Name: p.name, Labels: map[string]string{ProbeLabel: p.name}},
		Spec: corev1.PodSpec{
			NodeName: node.Name, ServiceAccountName: accountName, RestartPolicy: corev1.RestartPolicyNever,
			Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			// A forgotten server stops by itself.
			ActiveDeadlineSeconds: new(int64(probeLife.Seconds())),
			Containers: []corev1.Container{{
				Name: "probe", Image: s.Image, Command: []string{"cnoctl", "check", "plugin", "probes"}, Args: args,
				SecurityContext: &corev1.SecurityContext{
					RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false),
					Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
					SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
				},
			}},
		},
	}
}

func (s site) server(name string, node corev1.Node) *corev1.Pod {
	pod := s.pod(probe{ownNamespace, name}, node, "serve", fmt.Sprintf("--listen=:%d", serverPort))
	pod.Labels[serverLabel] = "true"
	pod.Spec.Hostname, pod.Spec.Subdomain = name, podsService
	return pod
}

func (s site) client(p probe, node corev1.Node, wanted ...string) *corev1.Pod {
	args := []string{"try", "--address=$(POD_IP)", "--report=" + corev1.TerminationMessagePathDefault}
	targets := s.targets()
	for _, name := range slices.Sorted(maps.Keys(targets)) {
		if slices.Contains(wanted, name) {
			args = append(args, "--target="+name+"="+targets[name])
		}
	}
	pod := s.pod(p, node, args...)
	pod.Spec.Containers[0].Env = []corev1.EnvVar{
		{Name: "POD_IP", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "status.podIP"}}},
	}
	return pod
}

func (s site) onHost(pod *corev1.Pod) *corev1.Pod {
	pod.Spec.HostNetwork, pod.Spec.DNSPolicy = true, corev1.DNSClusterFirstWithHostNet
	if len(s.Interfaces) == 0 {
		return pod
	}
	const volume = "devices"
	container := &pod.Spec.Containers[0]
	container.Args = append(container.Args, "--interfaces="+strings.Join(s.Interfaces, ","))
	// SELinux keeps any other container from reading the host's files.
	container.SecurityContext = &corev1.SecurityContext{Privileged: new(true)}
	container.VolumeMounts = []corev1.VolumeMount{{Name: volume, MountPath: pluginprobe.StateDir, ReadOnly: true}}
	pod.Spec.Volumes = []corev1.Volume{{Name: volume, VolumeSource: corev1.VolumeSource{
		HostPath: &corev1.HostPathVolumeSource{Path: pluginprobe.StateDir, Type: new(corev1.HostPathDirectory)},
	}}}
	return pod
}
