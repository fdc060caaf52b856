package operand

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Container describes a container. Command, Args and the values of Env reach
// the process exactly as written, whatever characters they hold.
type Container struct {
	Name, Image   string
	Command, Args []string
	// Env is added to K8S_NODE and POD_NAME, which every container has.
	Env map[string]string
	// FieldEnv maps more variables to fields of the pod, such as status.hostIP.
	FieldEnv map[string]string
	// NodeFlag is a flag that follows Args, with the node's name as its value.
	NodeFlag string
	// CPU and Memory are requests. A limit could kill the network.
	CPU, Memory         string
	Privileged          bool
	Mounts              []Mount
	Ports               []corev1.ContainerPort
	PostStart, PreStop  []string
	Readiness, Liveness *corev1.Probe
}

func (c Container) build() corev1.Container {
	built := corev1.Container{
		Name:    c.Name,
		Image:   c.Image,
		Command: literals(c.Command),
		Args:    literals(c.Args),
		Env:     []corev1.EnvVar{fieldEnv("K8S_NODE", "spec.nodeName"), fieldEnv("POD_NAME", "metadata.name")},
		Ports:   c.Ports,
		Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
			corev1.ResourceCPU:    resource.MustParse(c.CPU),
			corev1.ResourceMemory: resource.MustParse(c.Memory),
		}},
		ReadinessProbe:           c.Readiness,
		LivenessProbe:            c.Liveness,
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	}
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		built.Env = append(built.Env, corev1.EnvVar{Name: name, Value: literal(c.Env[name])})
	}
	for _, name := range slices.Sorted(maps.Keys(c.FieldEnv)) {
		built.Env = append(built.Env, fieldEnv(name, c.FieldEnv[name]))
	}
	if c.NodeFlag != "" {
		built.Args = append(built.Args, c.NodeFlag+"=$(K8S_NODE)")
	}
	for _, m := range c.Mounts {
		built.VolumeMounts = append(built.VolumeMounts, m.mount)
	}
	if c.Privileged {
		built.SecurityContext = &corev1.SecurityContext{Privileged: new(true)}
	}
	if c.PostStart != nil || c.PreStop != nil {
		built.Lifecycle = &corev1.Lifecycle{PostStart: hook(c.PostStart), PreStop: hook(c.PreStop)}
	}
	return built
}

// APIServerEnv points Kubernetes clients past the Service address, which works
// only once the pod network does.
func (in Input) APIServerEnv() map[string]string {
	return map[string]string{"KUBERNETES_SERVICE_HOST": in.APIServerHost, "KUBERNETES_SERVICE_PORT": in.APIServerPort}
}

// Exec is a probe that runs a command.
func Exec(command ...string) corev1.ProbeHandler {
	return corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: literals(command)}}
}

// TCPPort declares a container's port.
func TCPPort(name string, port int32) corev1.ContainerPort {
	return corev1.ContainerPort{Name: name, ContainerPort: port, Protocol: corev1.ProtocolTCP}
}

// literal stops the kubelet from expanding $(NAME), or halving $$, in text.
func literal(text string) string {
	return strings.ReplaceAll(text, "$", "$$")
}

func literals(texts []string) []string {
	var escaped []string
	for _, text := range texts {
		escaped = append(escaped, literal(text))
	}
	return escaped
}

func fieldEnv(name, path string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{
		// The selector is applied as a whole, so it spells out the server's default.
		FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: path},
	}}
}

// hook needs no escaping: the kubelet expands nothing in lifecycle hooks.
func hook(command []string) *corev1.LifecycleHandler {
	if command == nil {
		return nil
	}
	return &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: command}}
}
