package config

import (
	operv1 "github.com/openshift/api/operator/v1"
)

// Defaulted returns a copy of spec, respelt and with its defaults filled in. It
// checks nothing. An unset MTU is carried from applied (which may be nil), else
// derived from the host MTU, else left unset.
func Defaulted(spec, applied *operv1.NetworkSpec, c Cluster) *operv1.NetworkSpec {
	out := orEmpty(spec).DeepCopy()
	canonicalise(out)
	fillDefaults(out, applied, c)
	return out
}

func fillDefaults(spec, applied *operv1.NetworkSpec, c Cluster) {
	fillPointer(&spec.DisableMultiNetwork, false)
	fillPointer(&spec.UseMultiNetworkPolicy, false)
	fill(&spec.LogLevel, operv1.Normal)
	fillPointer(&spec.DeployKubeProxy, ThirdParty(spec))
	switch {
	case isOVN(spec):
		fillOVN(ensure(&spec.DefaultNetwork.OVNKubernetesConfig))
	case isSDN(spec):
		fillSDN(spec)
	}
	fillMTU(spec, applied, c)
	if *spec.DeployKubeProxy {
		fill(&ensure(&spec.KubeProxyConfig).BindAddress, anyAddress(spec))
	}
}

func fillOVN(ovn *operv1.OVNKubernetesConfig) {
	fillPointer(&ovn.GenevePort, standardGenevePort)
	audit := ensure(&ovn.PolicyAuditConfig)
	fillPointer(&audit.RateLimit, 20)
	fillPointer(&audit.MaxFileSize, 50)
	fill(&audit.Destination, "null")
	fill(&audit.SyslogFacility, "local0")
}

func fillSDN(spec *operv1.NetworkSpec) {
	sdn := ensure(&spec.DefaultNetwork.OpenShiftSDNConfig)
	fill(&sdn.Mode, operv1.SDNModeNetworkPolicy)
	fillPointer(&sdn.VXLANPort, 4789)
	fillPointer(&sdn.EnableUnidling, true)
	fill(&ensure(&spec.KubeProxyConfig).BindAddress, "0.0.0.0")
	// A migration prepares the OVNKubernetes block before the type changes.
	if migrationType(spec) == "" {
		spec.DefaultNetwork.OVNKubernetesConfig = nil
	}
}

func fillMTU(spec, applied *operv1.NetworkSpec, c Cluster) {
	if podMTU(spec) != nil {
		return
	}
	if mtu := carriedMTU(spec, applied); mtu != nil {
		SetPodMTU(spec, *mtu)
	} else if c.HostMTU != 0 {
		SetPodMTU(spec, c.HostMTU-min(c.HostMTU, Overhead(spec)))
	}
}

// carriedMTU is nil across a change of plugin, since the overhead differs.
func carriedMTU(spec, applied *operv1.NetworkSpec) *uint32 {
	if !hasType(applied, spec.DefaultNetwork.Type) {
		return nil
	}
	return recordedMTU(applied)
}

// recordedMTU is the MTU that a spec stands for once it is applied: the target
// of its migration, whatever its mtu field says.
func recordedMTU(spec *operv1.NetworkSpec) *uint32 {
	if to := networkMigration(spec).To; to != nil && !ThirdParty(spec) {
		return to
	}
	return podMTU(spec)
}

// anyAddress is the wildcard address of the first cluster network's family.
func anyAddress(spec *operv1.NetworkSpec) string {
	if len(spec.ClusterNetwork) > 0 && familyOf(parseCIDR(spec.ClusterNetwork[0].CIDR)) == ipv6 {
		return "::"
	}
	return "0.0.0.0"
}

func fill[T ~string](field *T, value T) {
	if *field == "" {
		*field = value
	}
}

func fillPointer[T any](field **T, value T) {
	if *field == nil {
		*field = &value
	}
}
