package preflight

import (
	"context"

	utilversion "k8s.io/apimachinery/pkg/util/version"

	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/names"
)

// IPsecHosts names the hosts on which IPsec would not work, whatever their configs say.
type IPsecHosts struct {
	// These name nodes.
	RHEL, Fedora, CentOS []string
	// These name pools.
	NoExtension, NotStarted, LayeredWithoutExtensions []string
}

func (g *gatherer) forIPsec(ctx context.Context) error {
	hosts := &g.IPsec
	hosts.RHEL = g.machines.NodesRunning(mco.RHEL)
	hosts.NoExtension, hosts.NotStarted = g.machines.IPsecGaps()
	// The administrator who supplies host support may bring the packages in another way.
	if g.machines.UserIPsec() {
		return nil
	}
	hosts.Fedora, hosts.CentOS = g.machines.NodesRunning(mco.FedoraCoreOS), g.machines.NodesRunning(mco.CentOSCoreOS)
	layered := g.machines.LayeredPools()
	if len(layered) == 0 {
		return nil
	}
	running, err := g.cluster.Release(ctx)
	if buildsWithoutExtensions(running) {
		hosts.LayeredWithoutExtensions = layered
	}
	return err
}

// buildsWithoutExtensions takes a development build to be new.
func buildsWithoutExtensions(release string) bool {
	running, err := utilversion.ParseMajorMinor(release)
	return err == nil && running.Major() == 4 && running.Minor() < 18
}

func ipsecHosts(f Facts) (found []Finding) {
	const (
		supplyYourOwn = `install libreswan there with MachineConfigs of your own, annotated user-ipsec-machine-config: "true"`
		example       = "docs/reference/preflight.md has one"
	)
	hosts := f.IPsec
	if len(hosts.RHEL) > 0 {
		found = append(found, Finding{Blocker, IPsecUnavailable,
			"OpenShift does not support IPsec on " + names.Counted("RHEL node", hosts.RHEL) + ", where the MCO installs no extension",
			"replace each with a CoreOS node: oc get nodes -o wide"})
	}
	if len(hosts.Fedora) > 0 {
		found = append(found, Finding{Blocker, IPsecUnavailable,
			"the MCO cannot install the ipsec extension on " + names.Counted("Fedora CoreOS node", hosts.Fedora), supplyYourOwn})
	}
	if len(hosts.LayeredWithoutExtensions) > 0 {
		found = append(found, Finding{Blocker, IPsecUnavailable,
			"before OpenShift 4.18 the MCO installs no extension in the layered image of " +
				names.Counted("pool", hosts.LayeredWithoutExtensions),
			"upgrade, or " + supplyYourOwn})
	}
	for _, pool := range hosts.NoExtension {
		found = append(found, Finding{Blocker, mco.ConfigNotSelected,
			"pool " + pool + " selects no MachineConfig with the ipsec extension, and the network operator makes none for it",
			"create a MachineConfig for pool " + pool + " with that extension and a unit that enables ipsec.service; " + example})
	}
	if len(hosts.CentOS) > 0 {
		found = append(found, Finding{Warning, IPsecUnproven,
			"some OKD releases report the ipsec extension on " + names.Counted("CentOS Stream CoreOS node", hosts.CentOS) +
				" without installing it",
			"go to --mode external first, and encrypt only once ipsec.service is active on the nodes"})
	}
	if len(hosts.NotStarted) > 0 {
		found = append(found, Finding{Warning, IPsecUnproven,
			"no MachineConfig of " + names.Counted("pool", hosts.NotStarted) + " has the unit " + names.IPsecUnit +
				", and a node that does not run ipsec.service loses its pod traffic once the others encrypt",
			"check that ipsec.service is active there, or add the unit; " + example})
	}
	return found
}
