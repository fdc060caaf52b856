package configfile

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"reflect"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
)

// installConfig is the part of the installer's file that is judged.
type installConfig struct {
	Networking networking `json:"networking"`
}

type networking struct {
	NetworkType       string        `json:"networkType"`
	ClusterNetwork    []installPool `json:"clusterNetwork"`
	ServiceNetwork    []string      `json:"serviceNetwork"`
	ClusterNetworkMTU uint32        `json:"clusterNetworkMTU"`
	MachineNetwork    []struct {
		CIDR string `json:"cidr"`
	} `json:"machineNetwork"`
	OVNKubernetesConfig struct {
		IPv4 struct {
			InternalJoinSubnet string `json:"internalJoinSubnet"`
		} `json:"ipv4"`
	} `json:"ovnKubernetesConfig"`

	// Old names, which the installer reads when the new one is not set.
	Type            string        `json:"type"`
	ClusterNetworks []installPool `json:"clusterNetworks"`
	ServiceCIDR     string        `json:"serviceCIDR"`
	MachineCIDR     string        `json:"machineCIDR"`
}

type installPool struct {
	CIDR       string `json:"cidr"`
	HostPrefix uint32 `json:"hostPrefix"`
	// HostSubnetLength is the old way to say it: the bits left to each node.
	HostSubnetLength uint32 `json:"hostSubnetLength"`
}

// addInstallConfig reads networking and the platform's name. No other value is
// looked at, because the rest holds secrets.
func (b *builder) addInstallConfig(found embedded) {
	document := found.value
	c := newChecker[installConfig](&b.report)
	var install installConfig
	if err := json.Unmarshal(b.encode(c.object(c.networkingKeys(document), c.root, "")), &install); err != nil {
		b.refuse("networking", document.line, "cannot be read: %v", err)
	}
	n := &install.Networking
	from := &source{root: document, unread: c.unread, elsewhere: "in a manifest of the operator config"}
	from.renames = append(b.upgradeNames(n, document),
		rename{typeField, "networking.networkType"},
		rename{clusterField, "networking.clusterNetwork"},
		rename{serviceField, "networking.serviceNetwork"},
		rename{ovnField + ".mtu", "networking.clusterNetworkMTU"},
		rename{sdnField + ".mtu", "networking.clusterNetworkMTU"},
		rename{ovnField + ".ipv4.internalJoinSubnet", "networking.ovnKubernetesConfig.ipv4.internalJoinSubnet"})

	spec := b.clusterPatch(n, from)
	part := b.newPart(spec, sharedOfCluster(spec), from)
	part.Whole = part.shared.complete()
	b.keep(&b.file.Cluster, part, found, clusterConfig)
	if options := operatorPatch(n); options != nil {
		b.keep(&b.file.Operator, b.newPart(options, shared{}, from), found, operatorConfig)
	}
	b.file.Platform = b.platform(document.get("platform"))
	if earlier := b.file.install; earlier != nil && earlier.source.root.line.file != document.line.file {
		b.refuseSecond("install-config", earlier.source.root, document)
	}
	whole := document.hasAny("apiVersion", "baseDomain", "metadata", "platform", "controlPlane", "compute", "pullSecret")
	b.file.install = &installation{source: from, whole: whole, machineNetworks: b.machineNetworks(n, from)}
}

// networkingKeys keeps networking, a slip for it, and keys that fell out of it.
func (c *checker) networkingKeys(document *value) *value {
	kept := &value{kind: objectKind, line: document.line}
	for _, e := range document.entries {
		key := strings.TrimFunc(e.key, func(r rune) bool { return r == ' ' || isInvisible(r) })
		if nearest(key, []string{"networking"}) != "" || c.fieldsOf(reflect.TypeFor[networking]())[key] != nil {
			kept.entries = append(kept.entries, e)
		}
	}
	return kept
}

func (b *builder) upgradeNames(n *networking, document *value) (renames []rename) {
	oldAndNew := [][2]string{
		{"type", "networkType"}, {"clusterNetworks", "clusterNetwork"},
		{"serviceCIDR", "serviceNetwork"}, {"machineCIDR", "machineNetwork"},
	}
	for _, names := range oldAndNew {
		if e := document.get("networking").entry(names[0]); e != nil {
			b.warn("networking."+names[0], e.line, "is an old name, read only if %[1]s is not set; use %[1]s", names[1])
		}
	}
	if n.NetworkType == "" && n.Type != "" {
		n.NetworkType = n.Type
		renames = append(renames, rename{typeField, "networking.type"})
	}
	if len(n.ClusterNetwork) == 0 && len(n.ClusterNetworks) > 0 {
		n.ClusterNetwork = n.ClusterNetworks
		renames = append(renames, rename{clusterField, "networking.clusterNetworks"})
	}
	if len(n.ServiceNetwork) == 0 && n.ServiceCIDR != "" {
		n.ServiceNetwork = []string{n.ServiceCIDR}
		renames = append(renames,
			rename{serviceField + "[0]", "networking.serviceCIDR"}, rename{serviceField, "networking.serviceCIDR"})
	}
	return renames
}

func (b *builder) clusterPatch(n *networking, from *source) patch {
	spec := patch{}
	if n.NetworkType != "" {
		spec["networkType"] = n.NetworkType
	}
	if len(n.ServiceNetwork) > 0 {
		spec["serviceNetwork"] = n.ServiceNetwork
	}
	var pools []configv1.ClusterNetworkEntry
	for i, pool := range n.ClusterNetwork {
		if pool.HostSubnetLength != 0 {
			path := from.ownPath(fmt.Sprintf("%s[%d].hostSubnetLength", clusterField, i))
			b.warn(path, from.root.lineOf(path), "is an old name, read only if hostPrefix is not set; use hostPrefix")
		}
		pools = append(pools, configv1.ClusterNetworkEntry{CIDR: pool.CIDR, HostPrefix: pool.hostPrefix()})
	}
	if pools != nil {
		spec["clusterNetwork"] = pools
	}
	return spec
}

func (p installPool) hostPrefix() uint32 {
	prefix, err := netip.ParsePrefix(p.CIDR)
	if err != nil || p.HostPrefix != 0 || p.HostSubnetLength == 0 {
		return p.HostPrefix
	}
	bits := uint32(prefix.Addr().BitLen())
	return bits - min(bits, p.HostSubnetLength)
}

// operatorPatch returns the options that the operator config owns, or nil.
func operatorPatch(n *networking) patch {
	block, options := "ovnKubernetesConfig", patch{}
	if n.ClusterNetworkMTU != 0 {
		options["mtu"] = n.ClusterNetworkMTU
	}
	if strings.EqualFold(n.NetworkType, string(operv1.NetworkTypeOpenShiftSDN)) {
		block = "openshiftSDNConfig"
	} else if ipv4 := n.OVNKubernetesConfig.IPv4; ipv4.InternalJoinSubnet != "" {
		options["ipv4"] = patch{"internalJoinSubnet": ipv4.InternalJoinSubnet}
	}
	if len(options) == 0 {
		return nil
	}
	return patch{"defaultNetwork": patch{block: options}}
}

// machineNetworks only warns of one that is malformed, since neither Network object holds them.
func (b *builder) machineNetworks(n *networking, from *source) (ranges []config.Range) {
	add := func(path, text string) {
		prefix, err := netip.ParsePrefix(text)
		if err != nil && !from.unread[path] {
			b.warn(path, from.root.lineOf(path), "is not a CIDR; give an address and a mask length, such as 10.0.0.0/16")
		}
		ranges = append(ranges, config.Range{Field: path, Prefix: prefix})
	}
	for i, machine := range n.MachineNetwork {
		add(fmt.Sprintf("%s[%d].cidr", machineField, i), machine.CIDR)
	}
	if len(ranges) == 0 && n.MachineCIDR != "" {
		add("networking.machineCIDR", n.MachineCIDR)
	}
	return ranges
}

// platform returns "" unless the block names exactly one that is known.
func (b *builder) platform(block *value) configv1.PlatformType {
	if block == nil || len(block.entries) == 0 {
		return ""
	}
	for _, known := range []configv1.PlatformType{
		configv1.AWSPlatformType, configv1.AzurePlatformType, configv1.BareMetalPlatformType, configv1.GCPPlatformType,
		configv1.LibvirtPlatformType, configv1.OpenStackPlatformType, configv1.NonePlatformType, configv1.VSpherePlatformType,
		configv1.OvirtPlatformType, configv1.IBMCloudPlatformType, configv1.KubevirtPlatformType, configv1.EquinixMetalPlatformType,
		configv1.PowerVSPlatformType, configv1.AlibabaCloudPlatformType, configv1.NutanixPlatformType, configv1.ExternalPlatformType,
	} {
		if len(block.entries) == 1 && strings.EqualFold(block.entries[0].key, string(known)) {
			return known
		}
	}
	b.warn("platform", block.line, "does not name one known platform, so none is assumed")
	return ""
}
