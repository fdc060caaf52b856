package mco

import (
	"fmt"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
)

const migrationUnit = "mtu-migration.service"

// Templates says how a cluster's base MachineConfigs differ from the usual ones.
type Templates struct {
	// Arbiter adds those of the role arbiter.
	Arbiter bool
	// OneNodeIP gives the kubelet one address even on a dual-stack cluster, as vSphere's unit does in 4.13.
	OneNodeIP bool
}

func (t Templates) roles() []string {
	if t.Arbiter {
		return []string{master, arbiter, worker}
	}
	return []string{master, worker}
}

// baseConfigs stands in for the MCO's templates. Like them, it mentions
// "mtu-migration" and "ipsec" in every config, to catch a search for substrings.
func (t Templates) baseConfigs(spec *mcfgv1.ControllerConfigSpec) ([]*mcfgv1.MachineConfig, error) {
	files := []file{newFile("/usr/local/bin/configure-ovs.sh", 0o755, "#!/bin/bash\nrm -rf /etc/cno/mtu-migration\n")}
	units := []unit{
		newUnit("ovs-configuration.service",
			"[Unit]\nBefore=mtu-migration.service\n\n[Service]\nType=oneshot\nExecStart=/usr/local/bin/configure-ovs.sh "+spec.NetworkType+"\n"),
		newUnit("wait-for-ipsec-connect.service", "[Unit]\nAfter=ipsec.service\n\n[Service]\nType=oneshot\nExecStart=/usr/local/bin/ipsec-connect-wait.sh\n"),
		{Name: "ipsec.service", Dropins: []dropin{{Name: "01-after-configure-ovs.conf", Contents: "[Unit]\nAfter=ovs-configuration.service\n"}}},
	}
	if proxy := spec.Proxy; proxy != nil {
		files = append(files, newFile("/etc/mco/proxy.env", 0o644,
			fmt.Sprintf("HTTP_PROXY=%s\nHTTPS_PROXY=%s\nNO_PROXY=%s\n", proxy.HTTPProxy, proxy.HTTPSProxy, proxy.NoProxy)))
	}
	if spec.Network != nil && spec.Network.MTUMigration != nil {
		files = append(files, newFile("/usr/local/bin/mtu-migration.sh", 0o755, "#!/bin/bash\necho \"migrating to ${TARGET_MTU}\"\n"))
		units = append(units, newUnit(migrationUnit, migrationUnitText(spec.NetworkType, spec.Network.MTUMigration)))
	}
	var configs []*mcfgv1.MachineConfig
	for _, role := range t.roles() {
		base, err := roleConfig("00-"+role, role, files, units)
		if err != nil {
			return nil, err
		}
		kubelet, err := roleConfig("01-"+role+"-kubelet", role, nil, []unit{newUnit("kubelet.service", t.kubeletUnitText(spec.IPFamilies))})
		if err != nil {
			return nil, err
		}
		configs = append(configs, base, kubelet)
	}
	return configs, nil
}

func migrationUnitText(networkType string, migration *configv1.MTUMigration) string {
	lines := []string{"[Unit]", "After=ovs-configuration.service", "", "[Service]", "Type=oneshot", "Environment=NETWORK_TYPE=" + networkType}
	set := func(name string, value *uint32) {
		if value != nil {
			lines = append(lines, fmt.Sprintf("Environment=%s=%d", name, *value))
		}
	}
	if machine := migration.Machine; machine != nil {
		set("TARGET_MTU", machine.To)
		set("CURRENT_MTU", machine.From)
	}
	if network := migration.Network; network != nil {
		set("CNI_TARGET_MTU", network.To)
	}
	return strings.Join(append(lines, "ExecStart=/usr/local/bin/mtu-migration.sh", ""), "\n")
}

func (t Templates) kubeletUnitText(families mcfgv1.IPFamiliesType) string {
	nodeIP := "${KUBELET_NODE_IP}"
	dualStack := families == mcfgv1.IPFamiliesDualStack || families == mcfgv1.IPFamiliesDualStackIPv6Primary
	if dualStack && !t.OneNodeIP {
		nodeIP = "${KUBELET_NODE_IPS}"
	}
	return "[Service]\nExecStart=/usr/bin/kubelet \\\n      --node-ip=" + nodeIP + " \\\n      --v=${KUBELET_LOG_LEVEL}\n"
}
