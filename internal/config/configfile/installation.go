package configfile

import (
	"maps"
	"net/netip"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
)

const machineField = "networking.machineNetwork"

// installation is what an install-config says beyond the two Network objects.
type installation struct {
	source *source
	// whole is unset for a networking block that was cut out of its file.
	whole           bool
	machineNetworks []config.Range
}

// withInstallerDefaults returns a copy of the file with what the installer fills in for a new cluster.
func (f *File) withInstallerDefaults() *File {
	if f.install == nil || !f.install.whole || f.Cluster == nil {
		return f
	}
	filled, cluster, install, from := *f, *f.Cluster, *f.install, *f.install.source
	filled.Cluster, filled.install, install.source = &cluster, &install, &from
	cluster.shared, cluster.sources = maps.Clone(cluster.shared), append([]*source{&from}, cluster.sources...)
	defaults := shared{
		clusterField: []configv1.ClusterNetworkEntry{{CIDR: "10.128.0.0/14", HostPrefix: 23}},
		serviceField: []string{"172.30.0.0/16"},
		typeField:    operv1.NetworkTypeOVNKubernetes,
	}
	for _, field := range f.shared().missing() {
		cluster.shared[field], from.defaulted = defaults[field], append(from.defaulted, field)
	}
	hasOwnDefault := f.Platform == configv1.LibvirtPlatformType || f.Platform == configv1.PowerVSPlatformType
	if len(install.machineNetworks) == 0 && !hasOwnDefault {
		install.machineNetworks = []config.Range{{Field: machineField, Prefix: netip.MustParsePrefix("10.0.0.0/16")}}
		from.defaulted = append(from.defaulted, machineField)
	}
	return &filled
}

func (f *File) machineFaults(spec *operv1.NetworkSpec) []config.Fault {
	if f.install == nil {
		return nil
	}
	return config.CheckMachineNetworks(f.install.machineNetworks, spec)
}

// MachineFaults lists the machine networks of an install-config that overlap a range of the spec, or each other.
func (f *File) MachineFaults(spec *operv1.NetworkSpec) []config.Fault {
	return f.Locate(f.machineFaults(spec))
}
