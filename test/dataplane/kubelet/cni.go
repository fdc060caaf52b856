//go:build linux

package kubelet

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/cnoctl/cnoctl/test/dataplane/machine"
)

// Where CRI-O looks on OpenShift.
const (
	CNIConfigDir = "/etc/kubernetes/cni/net.d"
	CNIBinDir    = "/var/lib/cni/bin"
)

const cniTimeout = time.Minute

// NetworkPath is where its host keeps a pod's network namespace.
func NetworkPath(pod types.UID) string { return "/var/run/netns/" + string(pod) }

// cniConfig returns the first configuration by name, which is the one that a runtime uses.
func (k *Kubelet) cniConfig() (config []byte, err error) {
	err = k.Host.Do(func() error {
		names, err := filepath.Glob(CNIConfigDir + "/*.conf")
		if len(names) == 0 {
			return errors.Join(errors.New("the host has no CNI configuration"), err)
		}
		config, err = os.ReadFile(names[0])
		return err
	})
	return config, err
}

// connect gives the pod its addresses: the host's, or those of a new network that the CNI plugin sets up.
func (p *pod) connect(ctx context.Context) (err error) {
	var addresses []string
	if p.Spec.HostNetwork {
		for _, address := range p.kubelet.Addresses {
			addresses = append(addresses, address.String())
		}
	} else if addresses, err = p.addNetwork(); err != nil {
		p.disconnect(ctx)
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.addresses = addresses
	return nil
}

func (p *pod) addNetwork() (addresses []string, err error) {
	k, name := p.kubelet, string(p.UID)
	if _, err := k.cniConfig(); err != nil {
		return nil, err
	}
	// CRI-O lets any user of a pod ping.
	const create = `ip netns add "$0" && ip -n "$0" link set lo up && ip netns exec "$0" sysctl -qw net.ipv4.ping_group_range="0 2147483647"`
	if _, err := k.Host.Run("sh", "-c", create, name); err != nil {
		return nil, err
	}
	output, err := p.callPlugin(p.life, "ADD")
	if err != nil {
		return nil, err
	}
	var result struct {
		IPs []struct{ Address netip.Prefix }
	}
	if err := json.Unmarshal([]byte(output), &result); err != nil {
		return nil, fmt.Errorf("reading the plugin's result %q: %w", output, err)
	}
	for _, ip := range result.IPs {
		addresses = append(addresses, ip.Address.Addr().String())
	}
	p.logf("has addresses %v", addresses)
	return addresses, k.AfterCNI(name)
}

// disconnect removes the pod's network, if it has one. A power cut leaves no time for that.
func (p *pod) disconnect(ctx context.Context) {
	host := p.kubelet.Host
	if ctx.Err() != nil || host.Do(func() error { _, err := os.Stat(NetworkPath(p.UID)); return err }) != nil {
		return
	}
	p.kubelet.persist(ctx, p.Name+": disconnecting", func() error { _, err := p.callPlugin(ctx, "DEL"); return err })
	if _, err := host.Run("ip", "netns", "delete", string(p.UID)); err != nil {
		p.logf("%v", err)
	}
}

func (p *pod) callPlugin(ctx context.Context, verb string) (string, error) {
	config, err := p.kubelet.cniConfig()
	if err != nil {
		return "", err
	}
	var plugin struct{ Type string }
	if err := json.Unmarshal(config, &plugin); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, p.kubelet.scaled(cniTimeout))
	defer cancel()
	sandbox := fmt.Sprintf("%x", sha256.Sum256([]byte(string(p.UID)+p.kubelet.bootID)))
	return p.kubelet.Host.RunCommand(ctx, machine.Command{
		Args: []string{filepath.Join(CNIBinDir, plugin.Type)}, Stdin: bytes.NewReader(config),
		Env: []string{
			"CNI_COMMAND=" + verb, "CNI_CONTAINERID=" + sandbox, "CNI_NETNS=" + NetworkPath(p.UID), "CNI_IFNAME=eth0", "CNI_PATH=" + CNIBinDir,
			fmt.Sprintf("CNI_ARGS=IgnoreUnknown=1;K8S_POD_NAMESPACE=%s;K8S_POD_NAME=%s;K8S_POD_INFRA_CONTAINER_ID=%s;K8S_POD_UID=%s", p.Namespace, p.Name, sandbox, p.UID),
		},
	})
}
