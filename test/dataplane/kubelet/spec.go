//go:build linux

package kubelet

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/cnoctl/cnoctl/test/dataplane/machine"
)

// defaultCapabilities are CRI-O's.
var defaultCapabilities = []string{"CHOWN", "DAC_OVERRIDE", "FSETID", "FOWNER", "SETGID", "SETUID", "SETPCAP", "NET_BIND_SERVICE", "KILL"}

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// runtimeSpec turns the container into what the host runs. What the stand-in cannot do is an error, never left out.
func (c *container) runtimeSpec() (machine.ContainerSpec, error) {
	p := c.pod
	values, errEnv := c.environment()
	mounts, errMounts := c.mounts()
	own, shared := ptr.Deref(c.SecurityContext, corev1.SecurityContext{}), ptr.Deref(p.Spec.SecurityContext, corev1.PodSecurityContext{})
	spec := machine.ContainerSpec{
		Command: expandAll(slices.Concat(c.Command, c.Args), values), WorkingDir: c.WorkingDir, Mounts: mounts, HostPID: p.Spec.HostPID,
		Privileged: ptr.Deref(own.Privileged, false), Capabilities: capabilities(own.Capabilities),
		User: ptr.Deref(cmp.Or(own.RunAsUser, shared.RunAsUser), 0), Group: ptr.Deref(cmp.Or(own.RunAsGroup, shared.RunAsGroup), 0),
		ReadOnlyRoot: ptr.Deref(own.ReadOnlyRootFilesystem, false), NoNewPrivileges: !ptr.Deref(own.AllowPrivilegeEscalation, true),
	}
	if !p.Spec.HostNetwork {
		spec.Network = NetworkPath(p.UID)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		spec.Env = append(spec.Env, name+"="+values[name])
	}
	return spec, errors.Join(errEnv, errMounts, c.checkSupported())
}

func (c *container) checkSupported() error {
	hooks := ptr.Deref(c.Lifecycle, corev1.Lifecycle{})
	otherProbe := func(p *corev1.Probe) bool { return p != nil && p.Exec == nil }
	otherHook := func(h *corev1.LifecycleHandler) bool { return h != nil && h.Exec == nil }
	switch {
	case len(c.Command) == 0:
		return errors.New("the lab's image has no entry point")
	case otherProbe(c.ReadinessProbe), otherProbe(c.LivenessProbe), otherHook(hooks.PostStart), otherHook(hooks.PreStop):
		return errors.New("the lab runs only probes and hooks that are commands")
	case c.StartupProbe != nil, len(c.EnvFrom) > 0, c.RestartPolicy != nil:
		return errors.New("the lab has no startupProbe, envFrom or restartPolicy of a container")
	}
	return nil
}

func capabilities(changes *corev1.Capabilities) []string {
	if changes == nil {
		return defaultCapabilities
	}
	kept := slices.DeleteFunc(slices.Clone(defaultCapabilities), func(name string) bool {
		return slices.Contains(changes.Drop, "ALL") || slices.Contains(changes.Drop, corev1.Capability(name))
	})
	for _, added := range changes.Add {
		kept = append(kept, string(added))
	}
	return kept
}

func (c *container) environment() (map[string]string, error) {
	values := map[string]string{
		"PATH": strings.TrimPrefix(machine.Path, "PATH="), "HOME": "/root", "HOSTNAME": c.pod.kubelet.Node,
		"KUBERNETES_SERVICE_HOST": "172.30.0.1", "KUBERNETES_SERVICE_PORT": "443",
	}
	for _, variable := range c.Env {
		value := expand(variable.Value, values)
		if from := variable.ValueFrom; from != nil {
			var err error
			if value, err = c.pod.field(from.FieldRef); err != nil {
				return nil, fmt.Errorf("variable %s: %w", variable.Name, err)
			}
		}
		values[variable.Name] = value
	}
	return values, nil
}

func (p *pod) field(selector *corev1.ObjectFieldSelector) (string, error) {
	if selector == nil {
		return "", errors.New("the lab takes values only from a pod's fields")
	}
	var status corev1.PodStatus
	p.describe(&status)
	value, known := map[string]string{
		"metadata.name": p.Name, "metadata.namespace": p.Namespace, "metadata.uid": string(p.UID),
		"spec.nodeName": p.Spec.NodeName, "status.hostIP": status.HostIP, "status.podIP": status.PodIP,
	}[selector.FieldPath]
	if !known {
		return "", fmt.Errorf("the lab does not know the field %s", selector.FieldPath)
	}
	return value, nil
}

// expand replaces $(NAME) if NAME is known, and $$ by $.
func expand(text string, values map[string]string) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, known := values[match[2:len(match)-1]]; known {
			return value
		}
		return match
	})
}

func expandAll(texts []string, values map[string]string) (expanded []string) {
	for _, text := range texts {
		expanded = append(expanded, expand(text, values))
	}
	return expanded
}

func (c *container) mounts() ([]machine.Mount, error) {
	mounts := []machine.Mount{{Source: c.messageFile(), Target: c.TerminationMessagePath}}
	for _, m := range c.VolumeMounts {
		// The API server has checked that the volume exists.
		volume := c.pod.Spec.Volumes[slices.IndexFunc(c.pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == m.Name })]
		propagation := ptr.Deref(m.MountPropagation, corev1.MountPropagationNone)
		if propagation == corev1.MountPropagationBidirectional {
			return nil, fmt.Errorf("mount %s: the lab has no bidirectional mounts", m.Name)
		}
		fromAPI := volume.HostPath == nil && volume.EmptyDir == nil
		mounts = append(mounts, machine.Mount{
			Source: filepath.Join(c.pod.volumePath(volume), m.SubPath), Target: m.MountPath,
			ReadOnly: m.ReadOnly || fromAPI, FollowsHost: propagation == corev1.MountPropagationHostToContainer,
		})
	}
	return mounts, nil
}
