// Package oracle is the sandbox's hidden record of what each machine booted
// with, and the judge of whether those machines can talk to each other.
package oracle

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/host"
)

// MTU is the largest packet an endpoint takes (its interface MTU) and the
// largest it sends to another node (its route MTU).
type MTU struct{ Accepts, Sends int }

// Disk is what a rendered MachineConfig tells a booting host.
type Disk struct {
	// Config is the name of that MachineConfig.
	Config string
	host.Disk
	// IPsec is true with the ipsec extension.
	IPsec bool
}

// Machine is what a node is running.
type Machine struct {
	// Config, Migrating, MigrateTo and IPsec are those of the disk that it booted from.
	Config    string
	Migrating bool
	MigrateTo int
	IPsec     bool
	// Pod is the least that its pods accept and the most that they send; zero until there is a pod network.
	Host, Pod MTU
	// Fault is the message with which OVN-Kubernetes keeps exiting there, or empty.
	Fault string
}

// Boot is one reboot. Starts and finishes of all nodes share one sequence;
// Finish is zero, and Machine unset, while the node is down.
type Boot struct {
	Node                  string
	Start, Finish         int
	StartTime, FinishTime time.Time
	Machine
}

type node struct {
	Machine
	name string
	// boot is the reboot under way, or nil.
	boot    *Boot
	reboots int

	equipment host.Host
	disk      Disk
	saved     host.Saved
	network   host.Network
	// ipsecFault is IPsecSound unless a test has staged another.
	ipsecFault IPsecFault
	overlay
}

// Options are the facts of a cluster that no API object changes.
type Options struct {
	// HostMTU is what hosts get with no other setting.
	HostMTU int
	// Hosts describes the hosts, by the name of a node or a pool, or "" for all.
	Hosts map[string]host.Host
	// Hosted clusters run IPsec in pods, and need no host support.
	Hosted bool
	// ModelessIPsec is for a release that does not mark ovnkube-node while it encrypts.
	ModelessIPsec bool
}

// Ledger records boots and checks the invariants after each event.
type Ledger struct {
	live  client.Reader
	clock clock.PassiveClock

	mu         sync.Mutex
	opts       Options
	network    podNetwork
	hosts      []*node // sorted by name
	boots      []*Boot
	sequence   int
	violations []string
	reported   map[string]bool
	// hardware is nil unless attached.
	hardware Hardware
	// dhcpMTU, unless zero, is what every DHCP server has been changed to offer.
	dhcpMTU int

	agentHasRun, realAgent bool
	exposures              []Exposure
	lastPodChange          time.Time
}

// NewLedger returns an empty ledger. The reader must not be a cache: a booting
// node reads what is there at that moment.
func NewLedger(live client.Reader, clk clock.PassiveClock, opts Options) *Ledger {
	return &Ledger{live: live, clock: clk, opts: opts, reported: map[string]bool{}}
}

// Observe reads the pod network's configuration and checks the machines against it.
func (l *Ledger) Observe(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.refresh(ctx); err != nil {
		return err
	}
	l.check()
	return nil
}

// refresh also starts the plugin on nodes where it has yet to start, or keeps exiting.
func (l *Ledger) refresh(ctx context.Context) error {
	network, err := readPodNetwork(ctx, l.live, l.opts, l.network.encrypted)
	if err != nil {
		return err
	}
	l.network = network
	for _, h := range l.hosts {
		switch {
		case h.boot != nil:
		case h.Pod == MTU{} || h.Fault != "":
			l.startPlugin(h)
		case l.realAgent && h.plugin != network.mtu:
			h.endpoints = nil
			l.startPlugin(h)
		}
	}
	return nil
}

// Arrival is a new node.
type Arrival struct {
	Pool string
	Disk Disk
}

// Join records the first boot of new nodes, which is not a reboot.
func (l *Ledger) Join(ctx context.Context, arrivals map[string]Arrival) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.refresh(ctx); err != nil {
		return err
	}
	var joined []*node
	for name, arrival := range arrivals {
		h := &node{name: name, equipment: l.equipmentOf(name, arrival.Pool), saved: host.Saved{}}
		h.start(arrival.Disk)
		joined = append(joined, h)
	}
	byName := func(a, b *node) int { return cmp.Compare(a.name, b.name) }
	slices.SortFunc(joined, byName)
	l.hosts = append(l.hosts, joined...)
	slices.SortFunc(l.hosts, byName)
	for _, h := range joined {
		l.startPlugin(h)
	}
	l.check()
	return nil
}

// Leave forgets a deleted node. Its boots stay in the log.
func (l *Ledger) Leave(name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.hosts = slices.DeleteFunc(l.hosts, func(h *node) bool { return h.name == name })
}

// Down records the start of a reboot.
func (l *Ledger) Down(name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if h := l.find(name); h != nil && h.boot == nil {
		l.sequence++
		h.reboots++
		h.boot = &Boot{Node: name, Start: l.sequence, StartTime: l.clock.Now()}
		l.boots = append(l.boots, h.boot)
		l.noteExposure(h, false)
		h.agent = agent{}
		if l.hardware != nil {
			l.hardware.PowerOff(name)
		}
	}
}

// Up boots a node that is down, from its disk and the pod network's present configuration.
func (l *Ledger) Up(ctx context.Context, name string, disk Disk) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	h := l.find(name)
	if h == nil || h.boot == nil {
		return nil
	}
	if err := l.refresh(ctx); err != nil {
		return err
	}
	if l.hardware != nil {
		if err := l.hardware.PowerOn(ctx, name, disk.Config); err != nil {
			return err
		}
	}
	// What was just read came about before this boot, which may mend it.
	l.check()
	h.start(disk)
	l.startPlugin(h)
	l.sequence++
	h.boot.Finish, h.boot.FinishTime, h.boot.Machine = l.sequence, l.clock.Now(), h.Machine
	h.boot = nil
	l.check()
	return nil
}

// PluginStarting reports whether there is a pod network for the plugin's first pods to read.
func (l *Ledger) PluginStarting(ctx context.Context) (bool, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.refresh(ctx); err != nil {
		return false, err
	}
	return l.network.mtu != MTU{}, nil
}

// PluginRestarted records that OVN-Kubernetes restarted on these nodes with no
// reboot. Running pods keep their MTU, and later ones get that of the present config.
func (l *Ledger) PluginRestarted(ctx context.Context, nodes []string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.refresh(ctx); err != nil {
		return err
	}
	for _, name := range nodes {
		if h := l.find(name); h != nil && h.boot == nil {
			l.startPlugin(h)
		}
	}
	l.check()
	return nil
}

// PluginDeleted records that someone has deleted a node's ovnkube-node pod. No pod can start there until PluginRestarted.
func (l *Ledger) PluginDeleted(name string, maxUnavailable int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if h := l.find(name); h != nil && h.boot == nil {
		h.restarting = true
		l.checkBatch(maxUnavailable)
	}
}

func (h *node) start(disk Disk) {
	h.disk, h.overlay = disk, overlay{}
	h.Machine = Machine{Config: disk.Config, Migrating: disk.Migrating, MigrateTo: disk.MigrateTo, IPsec: disk.IPsec}
	h.run(h.equipment.Boot(disk.Disk, h.saved))
}

func (h *node) run(network host.Network) {
	h.network, h.Host = network, MTU{Accepts: network.Accepts(), Sends: network.Sends()}
}

// startPlugin leaves the node's pod network as it is, or absent, if the plugin exits.
func (l *Ledger) startPlugin(h *node) {
	l.checkPluginStarts(h)
	if h.Fault == "" && l.network.mtu != (MTU{}) {
		l.runPlugin(h)
	}
}

func (l *Ledger) find(name string) *node {
	i, ok := slices.BinarySearchFunc(l.hosts, name, func(h *node, name string) int { return cmp.Compare(h.name, name) })
	if !ok {
		return nil
	}
	return l.hosts[i]
}
