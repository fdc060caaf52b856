package ovn

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

// controlPlane returns the cluster manager and its scripts.
func (n network) controlPlane(conf iniFile) ([]operand.Object, error) {
	scripts, err := operand.Scripts(names.OVNNamespace, names.OVNControlPlane+"-scripts", scriptFiles,
		"ovnkube.sh", "cluster-manager.sh")
	if err != nil {
		return nil, err
	}
	deployment := operand.Workload{
		Namespace:      names.OVNNamespace,
		Name:           names.OVNControlPlane,
		App:            names.OVNControlPlane,
		ServiceAccount: names.OVNControlPlaneServiceAccount,
		Version:        n.ReleaseVersion,
		State:          n.state(),
		ReadAtStart:    []map[string]string{scripts.Data, conf.data(mtuKey, routableMTUKey, aggregationKey)},
		Containers: append([]operand.Container{{
			Name:    "ovnkube-cluster-manager",
			Image:   n.Images.OVN,
			Command: operand.Script("cluster-manager.sh"),
			Args: append(n.sharedFlags(),
				"--enable-persistent-ips",
				"--metrics-bind-address=127.0.0.1:"+decimal(controlPlaneMetricsPort),
			),
			Env: n.sharedEnv(),
			CPU: "10m", Memory: "300Mi",
			// Declaring the port keeps the scheduler from putting both replicas on one node.
			Ports:  []corev1.ContainerPort{{Name: "metrics-port", ContainerPort: controlPlaneMetricsPort, Protocol: corev1.ProtocolTCP}},
			Mounts: []operand.Mount{operand.ScriptsMount(scripts.Name), overridesMount(), configMount()},
		}}, controlPlaneMetrics().Sidecars(n.Input)...),
	}.ControlPlaneDeployment(int32(min(2, n.ControlPlaneReplicas)))
	return []operand.Object{scripts, deployment}, nil
}

func configMount() operand.Mount { return operand.ConfigMapAt(names.OVNConfig, configDir) }

// overridesMount is the administrator's ConfigMap of log levels and the like.
func overridesMount() operand.Mount { return operand.OptionalConfigMapAt("env-overrides", "/env") }
