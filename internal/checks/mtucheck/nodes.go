package mtucheck

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
)

// targetCount is the fewest targets that can tell a bad target from a bad sender, with one to spare.
const targetCount = 3

// pickTargets chooses the nodes that all others measure their paths to, from as many zones and roles as it can.
func pickTargets(nodes []corev1.Node) (targets []string) {
	taken := map[string]int{}
	zone := func(node corev1.Node) string { return "zone " + node.Labels[corev1.LabelTopologyZone] }
	role := func(node corev1.Node) string {
		if _, is := node.Labels["node-role.kubernetes.io/master"]; is {
			return "master"
		}
		return "worker"
	}
	left := slices.DeleteFunc(slices.Clone(nodes), func(node corev1.Node) bool { return !nodetask.Ready(node) })
	for len(left) > 0 && len(targets) < targetCount {
		best := slices.MinFunc(left, func(a, b corev1.Node) int {
			return cmp.Or(taken[zone(a)]-taken[zone(b)], taken[role(a)]-taken[role(b)], cmp.Compare(a.Name, b.Name))
		})
		taken[zone(best)]++
		taken[role(best)]++
		targets = append(targets, best.Name)
		left = slices.DeleteFunc(left, func(node corev1.Node) bool { return node.Name == best.Name })
	}
	return targets
}
