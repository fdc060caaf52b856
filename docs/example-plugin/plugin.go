package main

import (
	"context"
	"encoding/json"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	meta "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// cniConfig puts all pods on one bridge, so it suits a single node. It uses the reference plugins that come with Multus.
const cniConfig = `{"cniVersion": "1.0.0", "name": "example", "plugins": [
  {"type": "bridge", "bridge": "example0", "isDefaultGateway": true, "ipMasq": true, "hairpinMode": true, "mtu": %d,
   "ipam": {"type": "host-local", "ranges": %s}},
  {"type": "portmap", "capabilities": {"portMappings": true}}]}`

// install renames the file into place, so that Multus never reads half of it.
const install = `printf %s "$CONFIG" >/net.d/example.tmp && mv /net.d/example.tmp /net.d/10-example.conflist && exec sleep infinity`

type addressRange struct {
	Subnet string `json:"subnet"`
}

// rollOut applies the DaemonSet, and reports whether every node runs it. The config is in the pod template, so a change rolls the pods.
func (o *operator) rollOut(ctx context.Context, spec configv1.NetworkSpec) (bool, error) {
	var ranges [][]addressRange
	for _, pool := range spec.ClusterNetwork {
		ranges = append(ranges, []addressRange{{pool.CIDR}})
	}
	rangesJSON, err := json.Marshal(ranges)
	if err != nil {
		return false, err
	}
	labels := map[string]string{"app": name}
	pod := core.PodSpec().
		WithHostNetwork(true).WithPriorityClassName("system-node-critical").WithTerminationGracePeriodSeconds(1).
		WithNodeSelector(map[string]string{corev1.LabelOSStable: "linux"}).
		WithTolerations(core.Toleration().WithOperator(corev1.TolerationOpExists)).
		WithVolumes(core.Volume().WithName("config").WithHostPath(
			core.HostPathVolumeSource().WithPath("/var/run/multus/cni/net.d").WithType(corev1.HostPathDirectoryOrCreate))).
		WithContainers(core.Container().WithName("install").WithImage(o.image).WithCommand("/bin/sh", "-c", install).
			WithEnv(core.EnvVar().WithName("CONFIG").WithValue(fmt.Sprintf(cniConfig, o.mtu, rangesJSON))).
			WithSecurityContext(core.SecurityContext().WithPrivileged(true).WithRunAsUser(0)).
			WithVolumeMounts(core.VolumeMount().WithName("config").WithMountPath("/net.d")))
	// It has no owner, so that removing the operator does not take the network down.
	ds := apps.DaemonSet(name, name).WithSpec(apps.DaemonSetSpec().
		WithSelector(meta.LabelSelector().WithMatchLabels(labels)).
		WithTemplate(core.PodTemplateSpec().WithLabels(labels).WithSpec(pod)))
	if err := o.api.Apply(ctx, ds, client.ForceOwnership); err != nil || ds.Status == nil {
		return false, err
	}
	nodes := ptr.Deref(ds.Status.DesiredNumberScheduled, 0)
	return nodes > 0 && ptr.Equal(ds.Status.ObservedGeneration, ds.Generation) &&
		ptr.Deref(ds.Status.UpdatedNumberScheduled, 0) == nodes && ptr.Deref(ds.Status.NumberAvailable, 0) == nodes, nil
}
