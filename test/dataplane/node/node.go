//go:build linux

// Package node boots the lab's nodes: a host from its rendered MachineConfig, Open vSwitch, and a kubelet.
// It reaches the rest of the lab only through the API server's address, and all that it is told is plain data.
package node

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/netip"
	"os"
	"path/filepath"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/cnoctl/cnoctl/test/dataplane/kubelet"
	"github.com/cnoctl/cnoctl/test/dataplane/machine"
	"github.com/cnoctl/cnoctl/test/lab"
)

// Datapath is a datapath of Open vSwitch.
type Datapath string

// Userspace needs no kernel module. Kernel is what a real cluster uses.
const (
	Userspace Datapath = "netdev"
	Kernel    Datapath = "system"
)

// Address is a host's address in its subnet, and its way out.
type Address struct {
	Prefix  netip.Prefix
	Gateway netip.Addr
}

// Config is all that one boot needs.
type Config struct {
	Name       string
	IPv4, IPv6 Address
	// Rendered is the MachineConfig on its disk, and Sizes the host's MTUs that follow from it.
	Rendered *mcfgv1.MachineConfig
	Sizes    lab.Sizes
	// Server is the API server's URL. Credentials is the kubelet's certificate and key.
	Server                string
	ServerCA, Credentials []byte
	// Scratch keeps its disk between boots, and Logs gets its logs, each in a folder of its name.
	Scratch, Logs string
	// Layers hold its programs, topmost first.
	Layers   []string
	Datapath Datapath
	// Services are commands that are run to their end after Open vSwitch has started, and before the kubelet does.
	Services [][]string
	// Slowness and NotRun are the kubelet's.
	Slowness int
	NotRun   []string
}

// Node is a node that is up.
type Node struct {
	Host *machine.Host

	config  Config
	log     *os.File
	kubelet *kubelet.Kubelet
	cable   lab.Cable
	// opened is closed at power-off.
	opened []io.Closer
}

// Boot starts a node, cabled to the bridge of this process's network namespace. It does not wait for any pod.
func Boot(config Config) (*Node, error) {
	host, err := machine.PowerOn(machine.HostSpec{Name: config.Name, Dir: filepath.Join(config.Scratch, config.Name), Layers: config.Layers})
	if err != nil {
		return nil, err
	}
	n := &Node{Host: host, config: config}
	for _, step := range []func() error{n.openLog, n.writeDisk, n.plugIn, n.startSystemd, n.startOpenVSwitch, n.startServices, n.startKubelet} {
		if err := step(); err != nil {
			return nil, errors.Join(fmt.Errorf("booting %s: %w", config.Name, err), n.PowerOff())
		}
	}
	return n, nil
}

func (n *Node) logDir() string { return filepath.Join(n.config.Logs, n.config.Name) }

func (n *Node) createLog(name string) (*os.File, error) {
	file, err := os.OpenFile(filepath.Join(n.logDir(), name+".log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	if err == nil {
		n.opened = append(n.opened, file)
	}
	return file, err
}

func (n *Node) openLog() (err error) {
	if err = os.MkdirAll(n.logDir(), 0o755); err == nil {
		n.log, err = n.createLog("kubelet")
	}
	return err
}

func (n *Node) startServices() error {
	for _, command := range n.config.Services {
		if _, err := n.Host.Run(command...); err != nil {
			return err
		}
	}
	return nil
}

func (n *Node) startKubelet() error {
	c := n.config
	client, err := kubernetes.NewForConfig(&rest.Config{
		Host: c.Server, QPS: -1, TLSClientConfig: rest.TLSClientConfig{CAData: c.ServerCA, CertData: c.Credentials, KeyData: c.Credentials},
	})
	if err != nil {
		return err
	}
	addresses, err := c.reportedAddresses()
	if err != nil {
		return err
	}
	logger := log.New(n.log, "", log.Ltime|log.Lmicroseconds)
	logger.Printf("booted from %s", c.Rendered.Name)
	n.kubelet = kubelet.Start(kubelet.Options{
		Node: c.Name, Addresses: addresses, Host: n.Host, Client: client, Log: logger, LogDir: n.logDir(),
		Slowness: c.Slowness, NotRun: c.NotRun, AfterCNI: n.preparePod,
	})
	return nil
}

// PowerOff has the kubelet say that the node is going, and then kills every process. Only the disk is kept.
func (n *Node) PowerOff() (err error) {
	if n.kubelet != nil {
		err = n.kubelet.Shutdown()
	}
	if n.cable.Port != "" {
		err = errors.Join(err, n.cable.Cut())
	}
	err = errors.Join(err, n.Host.PowerOff())
	for _, opened := range n.opened {
		err = errors.Join(err, opened.Close())
	}
	return err
}
