//go:build linux

package node

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/netip"
	"os"
	"strings"

	"github.com/vincent-petithory/dataurl"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/cnoctl/cnoctl/test/dataplane/kubelet"
	"github.com/cnoctl/cnoctl/test/dataplane/machine"
)

const (
	credentialsFile = "/var/lib/kubelet/pki/kubelet-client-current.pem"
	unitDir         = "/etc/systemd/system/"
	// managedList names the files that the last boot took from its MachineConfig.
	managedList = "/var/lib/lab/managed-files"
)

// prepareScript does what the tmpfiles of Red Hat's CoreOS do. Using ip netns once makes /run/netns the shared mount that pods expect.
const prepareScript = `set -e
mkdir -p /run/openvswitch /run/systemd /run/multus/cni/net.d /etc/openvswitch /var/lib/openvswitch ` + kubelet.CNIBinDir + " " + kubelet.CNIConfigDir + `
rm -f ` + kubelet.CNIConfigDir + `/00-multus.conf ` + kubelet.CNIConfigDir + `/10-ovn-kubernetes.conf
touch /dev/log
ip netns add first
ip netns delete first`

type file struct {
	contents []byte
	mode     os.FileMode
}

// files returns what the MachineConfig puts on the disk, units included.
func (c Config) files() (map[string]file, error) {
	var ignition struct {
		Storage struct {
			Files []struct {
				Path     string
				Mode     os.FileMode
				Contents struct{ Source string }
			}
		}
		Systemd struct {
			Units []struct{ Name, Contents string }
		}
	}
	if err := json.Unmarshal(c.Rendered.Spec.Config.Raw, &ignition); err != nil {
		return nil, err
	}
	files := map[string]file{}
	for _, f := range ignition.Storage.Files {
		contents, err := dataurl.DecodeString(f.Contents.Source)
		if err != nil {
			return nil, err
		}
		files[f.Path] = file{contents.Data, cmp.Or(f.Mode, 0o644)}
	}
	for _, unit := range ignition.Systemd.Units {
		if unit.Contents != "" {
			files[unitDir+unit.Name] = file{[]byte(unit.Contents), 0o644}
		}
	}
	return files, nil
}

// reportedAddresses are both of the host's only if the kubelet's unit asks for both.
func (c Config) reportedAddresses() ([]netip.Addr, error) {
	files, err := c.files()
	if strings.Contains(string(files[unitDir+"kubelet.service"].contents), "KUBELET_NODE_IPS") {
		return []netip.Addr{c.IPv4.Prefix.Addr(), c.IPv6.Prefix.Addr()}, err
	}
	return []netip.Addr{c.IPv4.Prefix.Addr()}, err
}

func (c Config) kubeconfig() ([]byte, error) {
	const name = "kubelet"
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: c.Server, CertificateAuthorityData: c.ServerCA}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {ClientCertificate: credentialsFile, ClientKey: credentialsFile}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
}

func (n *Node) writeDisk() error {
	files, errFiles := n.config.files()
	kubeconfig, errKubeconfig := n.config.kubeconfig()
	if err := errors.Join(errFiles, errKubeconfig); err != nil {
		return err
	}
	files["/var/lib/kubelet/kubeconfig"], files[credentialsFile] = file{kubeconfig, 0o600}, file{n.config.Credentials, 0o600}
	if err := n.Host.Do(func() error { return replaceManaged(files) }); err != nil {
		return err
	}
	_, err := n.Host.Run("sh", "-c", prepareScript)
	return err
}

func replaceManaged(files map[string]file) (err error) {
	old, _ := os.ReadFile(managedList) // the first boot has none
	for path := range strings.Lines(string(old)) {
		err = errors.Join(err, os.RemoveAll(strings.TrimSpace(path)))
	}
	var list []byte
	for path, f := range files {
		list = append(list, path+"\n"...)
		err = errors.Join(err, machine.WriteFile(path, f.contents, f.mode))
	}
	return errors.Join(err, machine.WriteFile(managedList, list, 0o644))
}
