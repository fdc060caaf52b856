package ovn

import (
	"cmp"
	"strconv"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/nodeidentity"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

const (
	nodeScripts = names.OVNNode + "-scripts"
	hostState   = nodeidentity.OVNHostState
	// kubeletDir has the credentials with which ovnkube asks for its own.
	kubeletDir = "/var/lib/kubelet"
	// cniFile is written by ovnkube once the node can take pods.
	cniFile = "/etc/cni/net.d/10-ovn-kubernetes.conf"

	northboundProbeMillis = "60000"
	southboundProbeMillis = "180000"
)

// node returns the DaemonSet and its scripts.
func (n network) node(conf iniFile) ([]operand.Object, error) {
	files := []string{"ovnkube.sh", "ovn-controller.sh", "audit-log.sh", "northd.sh", "database.sh", "node.sh"}
	// The kubelet starts these in order and waits for each postStart hook, so
	// the databases are ready before ovnkube needs them.
	containers := []operand.Container{n.ovnController(), n.auditLog(), n.northd(), n.northbound(), n.southbound(), n.ovnkube()}
	if n.Platform == configv1.AzurePlatformType {
		files = append(files, "drop-icmp.sh")
		containers = append(containers, n.dropICMP())
	}
	scripts, err := operand.Scripts(names.OVNNamespace, nodeScripts, scriptFiles, files...)
	if err != nil {
		return nil, err
	}

	daemonSet := operand.Workload{
		Namespace:      names.OVNNamespace,
		Name:           names.OVNNode,
		App:            names.OVNNode,
		ServiceAccount: names.OVNNodeServiceAccount,
		Version:        n.ReleaseVersion,
		Avoid:          []string{operand.DPUHost, operand.DPU},
		State:          n.state(),
		ReadAtStart: []map[string]string{
			scripts.Data,
			conf.data(mtuKey, routableMTUKey, leaseDurationKey, renewDeadlineKey, retryPeriodKey),
		},
		Containers: append(containers, nodeMetrics().Sidecars(n.Input)...),
	}.DaemonSet()
	daemonSet.Spec.Template.Spec.HostPID = true
	if recorded := n.masquerade.String(); recorded != "" {
		daemonSet.Annotations[names.MasqueradeAnnotation] = recorded
	}
	if n.encrypts() {
		daemonSet.Annotations[names.IPsecEnabledAnnotation] = "true"
	}
	return []operand.Object{scripts, daemonSet}, nil
}

// ovnMounts is what every OVN daemon needs, and more.
func ovnMounts(more ...operand.Mount) []operand.Mount {
	return append([]operand.Mount{
		operand.ScriptsMount(nodeScripts),
		overridesMount(),
		operand.HostPath(hostState, nodeidentity.OVNState),
		operand.HostPath("/var/run/ovn-ic", "/run/ovn"),
	}, more...)
}

// controllerMounts adds the host's Open vSwitch.
func controllerMounts(more ...operand.Mount) []operand.Mount {
	return append(ovnMounts(
		operand.HostPath(hostState, "/etc/openvswitch"),
		operand.HostPath("/var/run/openvswitch", "/run/openvswitch"),
		operand.HostPath("/var/lib/openvswitch/data", "/var/lib/openvswitch"),
	), more...)
}

func logMount() operand.Mount { return operand.SameHostPath("/var/log/ovn") }

func (n network) ovnController() operand.Container {
	return operand.Container{
		Name:    "ovn-controller",
		Image:   n.Images.OVN,
		Command: operand.Script("ovn-controller.sh"),
		Args: []string{
			"--syslog-method=" + cmp.Or(n.audit().Destination, "null"),
			"-vFACILITY:" + cmp.Or(n.audit().SyslogFacility, "local0"),
		},
		CPU: "50m", Memory: "300Mi",
		Privileged: true,
		Mounts:     controllerMounts(logMount(), operand.SameHostPath("/dev/log")),
	}
}

func (n network) auditLog() operand.Container {
	return operand.Container{
		Name:    "ovn-acl-logging",
		Image:   n.Images.OVN,
		Command: operand.Script("audit-log.sh"),
		Env: map[string]string{
			"MAX_FILE_MEGABYTES": decimal(ptr.Deref(n.audit().MaxFileSize, 50)),
			"MAX_LOG_FILES":      strconv.Itoa(int(ptr.Deref(n.audit().MaxLogFiles, 5))),
		},
		CPU: "10m", Memory: "20Mi",
		Mounts: []operand.Mount{operand.ScriptsMount(nodeScripts), operand.HostPath("/var/run/ovn-ic", "/run/ovn"), logMount()},
	}
}

func (n network) northd() operand.Container {
	return operand.Container{
		Name:    "northd",
		Image:   n.Images.OVN,
		Command: operand.Script("northd.sh"),
		CPU:     "10m", Memory: "70Mi",
		Mounts: ovnMounts(logMount()),
	}
}

func (n network) database(db, probeMillis string) operand.Container {
	return operand.Container{
		Name:      db + "db",
		Image:     n.Images.OVN,
		Command:   operand.Script("database.sh", db, "run"),
		PostStart: operand.Script("database.sh", db, "configure"),
		Readiness: &corev1.Probe{
			ProbeHandler:        operand.Exec(operand.Script("database.sh", db, "ready")...),
			InitialDelaySeconds: 10,
			TimeoutSeconds:      5,
		},
		Env: map[string]string{"INACTIVITY_PROBE": probeMillis},
		CPU: "10m", Memory: "300Mi",
		Mounts: ovnMounts(logMount()),
	}
}

// northbound holds the IPsec switch. The database outlives the pod, so every
// setting is stated when off too.
func (n network) northbound() operand.Container {
	c := n.database("nb", northboundProbeMillis)
	c.Env["IPSEC"] = strconv.FormatBool(n.encrypts())
	c.Env["IPSEC_ENCAPSULATION"] = strconv.FormatBool(n.encrypts() && n.encapsulatesIPsec())
	// Advertised routes through the host can be asymmetric, which conntrack calls invalid.
	c.Env["ALLOW_INVALID_CONNTRACK"] = strconv.FormatBool(n.advertisesRoutes() && n.gateway.RoutingViaHost)
	return c
}

func (n network) southbound() operand.Container {
	c := n.database("sb", southboundProbeMillis)
	c.Env["GENEVE_PORT"] = decimal(*n.ovn.GenevePort)
	return c
}

func (n network) encrypts() bool { return config.IPsecMode(n.Spec) == operv1.IPsecModeFull }

// encapsulatesIPsec is always so on IBM Cloud, which does not pass bare ESP.
func (n network) encapsulatesIPsec() bool {
	full := n.ovn.IPsecConfig.Full
	return n.Platform == configv1.IBMCloudPlatformType || full != nil && full.Encapsulation == operv1.EncapsulationAlways
}

func (n network) ovnkube() operand.Container {
	env := n.sharedEnv()
	env["GENEVE_PORT"] = decimal(*n.ovn.GenevePort)
	if hybrid := n.ovn.HybridOverlayConfig; hybrid != nil && hybrid.HybridOverlayVXLANPort != nil {
		env["HYBRID_VXLAN_PORT"] = decimal(*hybrid.HybridOverlayVXLANPort)
	}
	env["IP_FORWARDING"] = "0"
	if n.forwardsGlobally() {
		env["IP_FORWARDING"] = "1"
	}
	c := operand.Container{
		Name:    "ovnkube-controller",
		Image:   n.Images.OVN,
		Command: operand.Script("node.sh"),
		Args:    n.nodeFlags(),
		Env:     env,
		CPU:     "10m", Memory: "600Mi",
		Privileged: true,
		Readiness:  &corev1.Probe{ProbeHandler: operand.Exec("test", "-f", cniFile), InitialDelaySeconds: 5, PeriodSeconds: 30},
		PreStop:    []string{"rm", "-f", cniFile},
		Mounts: controllerMounts(
			configMount(),
			operand.HostPath(hostState, "/var/log/ovnkube"),
			operand.HostPath("/var/lib/cni/bin", "/cni-bin-dir"),
			operand.HostPath(n.CNIConfigDir(), "/etc/cni/net.d"),
			operand.SameHostPath("/run/ovn-kubernetes"),
			operand.SameHostPath("/var/lib/cni/networks/ovn-k8s-cni-overlay"),
			operand.SameHostPath("/run/netns").ReadOnly().FollowingHost(),
			operand.HostPath("/run/systemd", "/run/systemd/private").SubPath("private").ReadOnly().FollowingHost(),
			operand.SameHostPath("/etc/systemd/system").ReadOnly(),
		),
	}
	if n.NodeIdentity {
		c.Mounts = append(c.Mounts, operand.SameHostPath(kubeletDir).ReadOnly().FollowingHost())
	}
	return c
}

func (n network) dropICMP() operand.Container {
	return operand.Container{
		Name:    "drop-icmp",
		Image:   n.Images.OVN,
		Command: operand.Script("drop-icmp.sh", names.OVNNamespace, "app="+names.OVNNode),
		Args:    nodeidentity.KubectlFlags(n.Input),
		Env:     n.APIServerEnv(),
		CPU:     "5m", Memory: "20Mi",
		Privileged: true,
		Mounts:     []operand.Mount{operand.ScriptsMount(nodeScripts), nodeidentity.CertificateMount()},
	}
}
