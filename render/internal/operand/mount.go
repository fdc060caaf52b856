package operand

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Mount is a volume and where a container sees it. A pod's volumes are derived
// from its containers' mounts, so neither can name something the other lacks.
type Mount struct {
	source corev1.VolumeSource
	mount  corev1.VolumeMount
}

// HostPath mounts the host's path at another.
func HostPath(path, at string) Mount {
	name := strings.TrimSuffix("host"+strings.NewReplacer("/", "-", ".", "-", "_", "-").Replace(path), "-")
	return Mount{
		source: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: path}},
		mount:  corev1.VolumeMount{Name: name, MountPath: at},
	}
}

// SameHostPath mounts the host's path where the host has it.
func SameHostPath(path string) Mount { return HostPath(path, path) }

// HostSocket mounts a socket of the host, without which the pod does not start.
func HostSocket(path string) Mount {
	m := SameHostPath(path)
	m.source.HostPath.Type = new(corev1.HostPathSocket)
	return m
}

// ScratchAt mounts an empty directory that goes with the pod.
func ScratchAt(at string) Mount {
	return Mount{source: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}, mount: corev1.VolumeMount{Name: "scratch", MountPath: at}}
}

// ConfigMapAt mounts a ConfigMap without which the pod does not start.
func ConfigMapAt(name, at string) Mount {
	return Mount{
		source: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}}},
		mount:  corev1.VolumeMount{Name: name, MountPath: at, ReadOnly: true},
	}
}

// OptionalConfigMapAt mounts a ConfigMap, or an empty directory while there is none.
func OptionalConfigMapAt(name, at string) Mount {
	m := ConfigMapAt(name, at)
	m.source.ConfigMap.Optional = new(true)
	return m
}

// SecretAt mounts a Secret without which the pod does not start.
func SecretAt(name, at string) Mount {
	return Mount{
		source: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: name}},
		mount:  corev1.VolumeMount{Name: name, MountPath: at, ReadOnly: true},
	}
}

// OptionalSecretAt mounts a Secret, or an empty directory while there is none.
func OptionalSecretAt(name, at string) Mount {
	m := SecretAt(name, at)
	m.source.Secret.Optional = new(true)
	return m
}

// Renaming shows one key of a ConfigMap, under another file name.
func (m Mount) Renaming(key, file string) Mount {
	m.source = *m.source.DeepCopy()
	m.source.ConfigMap.Items = []corev1.KeyToPath{{Key: key, Path: file}}
	return m
}

// ReadOnly forbids writing.
func (m Mount) ReadOnly() Mount {
	m.mount.ReadOnly = true
	return m
}

// FollowingHost shows the container what the host mounts there later.
func (m Mount) FollowingHost() Mount {
	m.mount.MountPropagation = new(corev1.MountPropagationHostToContainer)
	return m
}

// SharedWithHost is FollowingHost in both directions. It needs a privileged container.
func (m Mount) SharedWithHost() Mount {
	m.mount.MountPropagation = new(corev1.MountPropagationBidirectional)
	return m
}

// SubPath mounts one entry of the volume.
func (m Mount) SubPath(entry string) Mount {
	m.mount.SubPath = entry
	return m
}

func addVolumes(volumes []corev1.Volume, mounts []Mount) []corev1.Volume {
	for _, m := range mounts {
		if !slices.ContainsFunc(volumes, func(v corev1.Volume) bool { return v.Name == m.mount.Name }) {
			volumes = append(volumes, corev1.Volume{Name: m.mount.Name, VolumeSource: m.source})
		}
	}
	return volumes
}
