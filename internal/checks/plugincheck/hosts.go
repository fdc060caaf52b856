package plugincheck

import (
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/names"
)

const (
	binDir         = "/var/lib/cni/bin"
	multusConfDir  = "/var/run/multus/cni/net.d"
	runtimeConfDir = "/etc/kubernetes/cni/net.d"

	networkStatusAnnotation = "k8s.v1.cni.cncf.io/network-status"
)

// hostPaths returns what a DaemonSet mounts of its host. /run is given as /var/run, which links to it.
func hostPaths(ds appsv1.DaemonSet) (paths []string) {
	for _, volume := range ds.Spec.Template.Spec.Volumes {
		if volume.HostPath == nil {
			continue
		}
		dir := path.Clean(volume.HostPath.Path)
		if strings.HasPrefix(dir+"/", "/run/") {
			dir = "/var" + dir
		}
		paths = append(paths, dir)
	}
	return paths
}

func cniMounts(ds appsv1.DaemonSet) []string {
	return keep(hostPaths(ds), func(dir string) bool { return strings.Contains(dir+"/", "/cni/") })
}

// mounts fails a DaemonSet that mounts another distribution's folder, known by its ending, and no way to the wanted one.
// A wide mount such as /var/run is no such way: plugins have it for their sockets.
func (f *Facts) mounts(wanted, ending string) outcome {
	return all(each(f.linuxDaemonSets(), func(ds appsv1.DaemonSet) outcome {
		dirs := cniMounts(ds)
		if slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(wanted+"/", dir+"/") }) {
			return pass("DaemonSet %s mounts %s", nameOf(ds.ObjectMeta), wanted)
		}
		if wrong := keep(dirs, func(dir string) bool { return strings.HasSuffix(dir, ending) }); len(wrong) > 0 {
			return fail("DaemonSet %s mounts %s, not %s", nameOf(ds.ObjectMeta), wrong[0], wanted)
		}
		return outcome{}
	})...)
}

func isCNI(f *Facts) outcome {
	if !f.live {
		return all(f.mounts(binDir, "/cni/bin"), unchecked(needsCluster))
	}
	if why, lacks := f.lacks(nodes); lacks {
		return why
	}
	if waiting := cluster.NodesWithoutNetwork(f.nodes); len(waiting) > 0 {
		return fail("not Ready, or NetworkUnavailable: %s", names.Counted("node", waiting))
	}
	if why, lacks := f.lacks(pods); lacks {
		return why
	}
	if len(f.addressedPods(false)) == 0 {
		return fail("no pod has an address on the pod network")
	}
	return pass("every node is Ready, and pods have addresses on the pod network")
}

func beneathMultus(f *Facts) outcome {
	if why, lacks := f.lacks(operatorConfig); lacks {
		return why
	}
	switch {
	case f.multusDisabled() && f.live:
		return pass("Multus is disabled, so this is not required")
	case f.multusDisabled():
		return all(f.mounts(runtimeConfDir, "/net.d"), pass("Multus is disabled, so this is not required"))
	case !f.live:
		return all(f.mounts(multusConfDir, "/net.d"), unchecked(needsCluster))
	}
	if why, lacks := f.lacks(operands); lacks {
		return why
	}
	return all(f.readyEverywhere(names.Multus, f.multus), f.newestPodWentThroughMultus())
}

func (f *Facts) newestPodWentThroughMultus() outcome {
	if why, lacks := f.lacks(nodes, pods); lacks {
		return why
	}
	addressed := f.addressedPods(false)
	if len(addressed) == 0 {
		return unchecked("no pod has an address yet")
	}
	newest := slices.MaxFunc(addressed, func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	if newest.Annotations[networkStatusAnnotation] == "" {
		return fail("the newest pod, %s, lacks the annotation %s, so it did not go through Multus", nameOf(newest.ObjectMeta),
			networkStatusAnnotation)
	}
	return pass("the newest pod went through Multus")
}

func (f *Facts) hostPodsHaveNodeAddresses() outcome {
	if why, lacks := f.lacks(nodes, pods); lacks {
		return why
	}
	addresses := map[string][]string{}
	for _, node := range f.nodes {
		addresses[node.Name] = each(node.Status.Addresses, func(a corev1.NodeAddress) string { return a.Address })
	}
	hostPods := keep(f.addressedPods(true), func(p corev1.Pod) bool { return len(addresses[p.Spec.NodeName]) > 0 })
	if len(hostPods) == 0 {
		return unchecked("no host-network pod runs on a node whose address is known")
	}
	strays := keep(hostPods, func(p corev1.Pod) bool { return !slices.Contains(addresses[p.Spec.NodeName], p.Status.PodIP) })
	if len(strays) > 0 {
		return fail("not on the node's address: %s", names.Counted("host-network pod", each(strays, func(p corev1.Pod) string {
			return nameOf(p.ObjectMeta) + " at " + p.Status.PodIP
		})))
	}
	return pass("every host-network pod has its node's address")
}
