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
)

// MTU is the largest packet an endpoint takes (its interface MTU) and the
// largest it sends (its route MTU).
type MTU struct{ Accepts, Sends int }

// Disk is what a rendered MachineConfig tells a booting host.
type Disk struct {
	// Config is the name of that MachineConfig.
	Config string
	// Migrating is true with the migration unit; MigrateTo is its TARGET_MTU.
	Migrating bool
	MigrateTo int
	// EthernetMTU is set by a NetworkManager defaults file, or zero.
	EthernetMTU int
	// IPsec is true with the ipsec extension.
	IPsec bool
}

// Machine is what a node is running.
type Machine struct {
	Disk
	// Pod is zero until there is a pod network.
	Host, Pod MTU
}

// Boot is one reboot. Starts and finishes of all nodes share one sequence;
// Finish is zero, and Machine unset, while the node is down.
type Boot struct {
	Node                  string
	Start, Finish         int
	StartTime, FinishTime time.Time
	Machine
}

type host struct {
	Machine
	name string
	// boot is the reboot under way, or nil.
	boot    *Boot
	reboots int
	// saved is the MTU that the migration unit first saw on this host.
	saved int
	// link is the most its hardware carries, or zero for no limit.
	link int
}

// Options are the facts of a cluster that no API object changes.
type Options struct {
	// HostMTU is what hosts get with no other setting.
	HostMTU int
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
	hosts      []*host // sorted by name
	boots      []*Boot
	sequence   int
	violations []string
	reported   map[string]bool
	// hardware is nil unless attached.
	hardware Hardware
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

// refresh also gives nodes that have no pod network yet their first pod MTU.
func (l *Ledger) refresh(ctx context.Context) error {
	network, err := readPodNetwork(ctx, l.live, l.opts, l.network.encrypted)
	if err != nil {
		return err
	}
	l.network = network
	for _, h := range l.hosts {
		if h.Pod == (MTU{}) && h.boot == nil {
			l.startPlugin(h)
		}
	}
	return nil
}

// Join records the first boot of new nodes, which is not a reboot.
func (l *Ledger) Join(ctx context.Context, disks map[string]Disk) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.refresh(ctx); err != nil {
		return err
	}
	var joined []*host
	for name, disk := range disks {
		h := &host{name: name}
		l.startHost(h, disk)
		joined = append(joined, h)
	}
	byName := func(a, b *host) int { return cmp.Compare(a.name, b.name) }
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
func (l *Ledger) Leave(node string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.hosts = slices.DeleteFunc(l.hosts, func(h *host) bool { return h.name == node })
}

// Down records the start of a reboot.
func (l *Ledger) Down(node string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if h := l.find(node); h != nil && h.boot == nil {
		l.sequence++
		h.reboots++
		h.boot = &Boot{Node: node, Start: l.sequence, StartTime: l.clock.Now()}
		l.boots = append(l.boots, h.boot)
		if l.hardware != nil {
			l.hardware.PowerOff(node)
		}
	}
}

// Up boots a node that is down, from its disk and the pod network's present configuration.
func (l *Ledger) Up(ctx context.Context, node string, disk Disk) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	h := l.find(node)
	if h == nil || h.boot == nil {
		return nil
	}
	if err := l.refresh(ctx); err != nil {
		return err
	}
	if l.hardware != nil {
		if err := l.hardware.PowerOn(ctx, node, disk.Config); err != nil {
			return err
		}
	}
	// What was just read came about before this boot, which may mend it.
	l.check()
	l.startHost(h, disk)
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
// reboot. Running pods keep their MTU, but the plugin checks the host's again.
func (l *Ledger) PluginRestarted(ctx context.Context, nodes []string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.refresh(ctx); err != nil {
		return err
	}
	for _, node := range nodes {
		if h := l.find(node); h != nil && h.boot == nil {
			l.checkPluginStarts(h)
		}
	}
	return nil
}

func (l *Ledger) startHost(h *host, disk Disk) {
	h.Disk = disk
	base := cmp.Or(disk.EthernetMTU, l.opts.HostMTU)
	h.Host = MTU{Accepts: base, Sends: base}
	if disk.Migrating && disk.MigrateTo != 0 {
		h.saved = cmp.Or(h.saved, base)
		h.Host = MTU{Accepts: max(h.saved, disk.MigrateTo), Sends: min(h.saved, disk.MigrateTo)}
	} else {
		h.saved = 0
	}
	h.capToLink()
}

func (h *host) capToLink() {
	if h.link != 0 {
		h.Host = MTU{Accepts: min(h.Host.Accepts, h.link), Sends: min(h.Host.Sends, h.link)}
	}
}

func (l *Ledger) startPlugin(h *host) {
	h.Pod = l.network.mtu
	l.checkPluginStarts(h)
}

func (l *Ledger) find(node string) *host {
	i, ok := slices.BinarySearchFunc(l.hosts, node, func(h *host, name string) int { return cmp.Compare(h.name, name) })
	if !ok {
		return nil
	}
	return l.hosts[i]
}

// SetDHCPMTU changes the MTU that hosts are given from their next boot on.
func (l *Ledger) SetDHCPMTU(mtu int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.opts.HostMTU = mtu
}

// SetLinkMTU limits one node's hardware from now on, and reports whether the node is known.
func (l *Ledger) SetLinkMTU(node string, mtu int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	h := l.find(node)
	if h == nil {
		return false
	}
	h.link = mtu
	h.capToLink()
	l.check()
	return true
}
