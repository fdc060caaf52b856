// Package ipsec renders host support for IPsec, and the daemon that encrypts
// pod traffic with it. The switch that turns encryption on is in package ovn.
package ipsec

import (
	"embed"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/nodeidentity"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

//go:embed scripts/*.sh
var scriptFiles embed.FS

// Objects returns the MachineConfigs in mode External, and the daemon too in
// mode Full. The daemon needs the host's libreswan, so a cluster must reach
// External on every node before it is given Full.
func Objects(in operand.Input) ([]operand.Object, error) {
	mode := config.IPsecMode(in.Spec)
	var objects []operand.Object
	if mode != operv1.IPsecModeDisabled && !in.UserIPsecMachineConfigs {
		objects = append(objects,
			hostSupport(names.IPsecMasterMachineConfig, "master"),
			hostSupport(names.IPsecWorkerMachineConfig, "worker"),
		)
	}
	if mode != operv1.IPsecModeFull {
		return objects, nil
	}
	scripts, err := operand.Scripts(names.OVNNamespace, names.IPsecHost+"-scripts", scriptFiles, "keys.sh", "monitor.sh")
	if err != nil {
		return nil, err
	}
	return append(objects, scripts, daemonSet(in, scripts)), nil
}

func daemonSet(in operand.Input, scripts *corev1.ConfigMap) operand.Object {
	mounts := func(more ...operand.Mount) []operand.Mount {
		return append([]operand.Mount{
			operand.ScriptsMount(scripts.Name),
			operand.SameHostPath("/etc"),
			operand.SameHostPath("/var/lib"),
			operand.SameHostPath("/var/run"),
		}, more...)
	}
	// Optional, because a node with a good certificate does not need it.
	keysMounts := mounts(operand.OptionalConfigMapAt(names.IPsecSignerCA, "/signer-ca"))
	keysEnv := in.APIServerEnv()
	if in.NodeIdentity {
		// The signer knows by ovnkube's certificate which node is asking.
		keysEnv["NODE_CERTIFICATE"] = nodeidentity.OVNCertificate
		keysMounts = append(keysMounts, nodeidentity.CertificateMount())
	}
	ds := operand.Workload{
		Namespace:      names.OVNNamespace,
		Name:           names.IPsecHost,
		App:            "ovn-ipsec",
		ServiceAccount: names.OVNNodeServiceAccount,
		Version:        in.ReleaseVersion,
		Avoid:          []string{operand.DPUHost},
		ReadAtStart:    []map[string]string{scripts.Data},
		InitContainers: []operand.Container{{
			Name:    "ovn-keys",
			Image:   in.Images.OVN,
			Command: operand.Script("keys.sh"),
			Args:    nodeidentity.KubectlFlags(in),
			Env:     keysEnv,
			CPU:     "10m", Memory: "100Mi",
			Privileged: true,
			Mounts:     keysMounts,
		}},
		Containers: []operand.Container{{
			Name:    "ovn-ipsec",
			Image:   in.Images.OVN,
			Command: operand.Script("monitor.sh", "run"),
			CPU:     "10m", Memory: "100Mi",
			Privileged: true,
			Liveness: &corev1.Probe{
				ProbeHandler:        operand.Exec(operand.Script("monitor.sh", "alive")...),
				InitialDelaySeconds: 15,
				PeriodSeconds:       60,
				TimeoutSeconds:      10,
			},
			Mounts: mounts(
				operand.SameHostPath("/var/log/openvswitch"),
				operand.HostPath(in.CNIConfigDir(), "/cni-config").ReadOnly(),
			),
		}},
	}.DaemonSet()

	pod := &ds.Spec.Template.Spec
	pod.HostPID = true
	pod.TerminationGracePeriodSeconds = new(int64(10))
	return ds
}
