package stockmodel

import (
	"slices"
	"strconv"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
)

const (
	roleLabel = "machineconfiguration.openshift.io/role"

	hostDaemon          = "ovn-ipsec-host"
	containerizedDaemon = "ovn-ipsec-containerized"

	enablerIgnition = `{"ignition":{"version":"3.2.0"},"systemd":{"units":[{"name":"ipsecenabler.service","enabled":true,` +
		`"contents":"[Service]\nType=oneshot\nExecStart=systemctl enable --now ipsec.service\n\n[Install]\nWantedBy=multi-user.target\n"}]}}`
)

func roles() []string { return []string{"master", "worker"} }

func machineConfigName(role string) string { return "80-ipsec-" + role + "-extensions" }

// renderIPsec reports whether OVN is to encrypt. Stock keeps no record of its
// staging: each pass works it out from what exists.
func (r *rendering) renderIPsec(mode operv1.IPsecMode) bool {
	if !r.release.HasIPsecModes() {
		return r.renderModelessIPsec(mode != operv1.IPsecModeDisabled)
	}
	full := mode == operv1.IPsecModeFull
	stocks, users := r.bothRolesHave(isStocks), r.bothRolesHave(isUsers)
	draining := !full && r.mayBeEncrypting() && (stocks || users || r.hosted)
	if wanted := mode != operv1.IPsecModeDisabled || draining; wanted && !r.hosted && !users && (stocks || r.machineOperatorIsReady()) {
		for _, role := range roles() {
			r.machineConfigs = append(r.machineConfigs, operand{Object: machineConfig(role)})
		}
	}
	if !full && !draining {
		return false
	}
	onHosts, inPods := !r.hosted, r.hosted || !r.hostsHaveIPsec()
	s := settings{"CHECK_SERVICE_ON_HOST": strconv.FormatBool(onHosts && inPods)}
	if inPods {
		r.ipsec = append(r.ipsec, operand{Object: r.daemonSet(ovnNamespace, containerizedDaemon, s), leftAlone: draining})
	}
	if onHosts {
		r.ipsec = append(r.ipsec, operand{Object: r.daemonSet(ovnNamespace, hostDaemon, s), leftAlone: draining})
	}
	return full
}

// renderModelessIPsec needs no MachineConfig. The CRD prunes any mode, so every ipsecConfig means on.
func (r *rendering) renderModelessIPsec(on bool) bool {
	names := []string{containerizedDaemon, hostDaemon}
	if r.release.Before(14) {
		names = []string{"ovn-ipsec"}
	}
	for _, name := range names {
		if on {
			r.ipsec = append(r.ipsec, operand{Object: r.daemonSet(ovnNamespace, name, nil)})
		}
	}
	return on
}

func machineConfig(role string) *mcfgv1.MachineConfig {
	return &mcfgv1.MachineConfig{
		ObjectMeta: metav1.ObjectMeta{Name: machineConfigName(role), Labels: map[string]string{roleLabel: role}},
		Spec:       mcfgv1.MachineConfigSpec{Extensions: []string{"ipsec"}, Config: runtime.RawExtension{Raw: []byte(enablerIgnition)}},
	}
}

// mayBeEncrypting is also true while any ovnkube-node pod is away, as during a reboot.
func (f *facts) mayBeEncrypting() bool {
	return exists(f.node) && (!isSettled(f.node) || f.node.Annotations[ipsecAnnotation] != "")
}

func isSettled(ds *appsv1.DaemonSet) bool {
	s := ds.Status
	return s.ObservedGeneration == ds.Generation && s.NumberUnavailable == 0 &&
		s.UpdatedNumberScheduled >= s.DesiredNumberScheduled && (s.NumberAvailable > 0 || s.DesiredNumberScheduled == 0)
}

func isStocks(mc mcfgv1.MachineConfig) bool {
	return slices.ContainsFunc(mc.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.Kind == "Network" && ref.Name == configName })
}

func isUsers(mc mcfgv1.MachineConfig) bool {
	return mc.Annotations["user-ipsec-machine-config"] == "true"
}

func (f *facts) ipsecMachineConfigs(role string) []mcfgv1.MachineConfig {
	return slices.DeleteFunc(slices.Clone(f.machineConfigs.Items), func(mc mcfgv1.MachineConfig) bool {
		return mc.Labels[roleLabel] != role || !slices.Contains(mc.Spec.Extensions, "ipsec") && !isUsers(mc)
	})
}

func (f *facts) bothRolesHave(kind func(mcfgv1.MachineConfig) bool) bool {
	return slices.ContainsFunc(f.ipsecMachineConfigs("master"), kind) && slices.ContainsFunc(f.ipsecMachineConfigs("worker"), kind)
}

// hostsHaveIPsec is false again during any later roll of a pool.
func (f *facts) hostsHaveIPsec() bool {
	for _, role := range roles() {
		configs, pools := f.ipsecMachineConfigs(role), poolsOf(role, f.pools.Items)
		if len(configs) == 0 || len(pools) == 0 {
			return false
		}
		for _, pool := range pools {
			lacks := func(mc mcfgv1.MachineConfig) bool { return !lists(&pool, mc.Name) }
			if pool.Status.UpdatedMachineCount != pool.Status.MachineCount || slices.ContainsFunc(configs, lacks) {
				return false
			}
		}
	}
	return true
}

func (f *facts) machineOperatorIsReady() bool {
	is := map[configv1.ClusterStatusConditionType]bool{configv1.OperatorDegraded: true, configv1.OperatorProgressing: true}
	for _, c := range f.machineOperator.Status.Conditions {
		is[c.Type] = c.Status == configv1.ConditionTrue
	}
	return is[configv1.OperatorAvailable] && !is[configv1.OperatorDegraded] && !is[configv1.OperatorProgressing]
}

// poolsOf returns the pools that take a role's MachineConfigs.
func poolsOf(role string, pools []mcfgv1.MachineConfigPool) []mcfgv1.MachineConfigPool {
	return slices.DeleteFunc(slices.Clone(pools), func(pool mcfgv1.MachineConfigPool) bool {
		selector, err := metav1.LabelSelectorAsSelector(pool.Spec.MachineConfigSelector)
		return err != nil || !selector.Matches(labels.Set{roleLabel: role})
	})
}

func lists(pool *mcfgv1.MachineConfigPool, machineConfig string) bool {
	return slices.ContainsFunc(pool.Status.Configuration.Source, func(ref corev1.ObjectReference) bool { return ref.Name == machineConfig })
}
