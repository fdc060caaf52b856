package mco

import (
	"cmp"
	"context"
	"fmt"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/oracle"
	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

// machine is the state of a host that the API does not show.
type machine struct {
	uid  types.UID
	disk *image
	// downSince is zero while the machine runs.
	downSince time.Time
	// rebootsServed counts those asked for outside any update.
	rebootsServed int
}

// FirstConfig returns the config that a new node boots: its pool's target once
// any member has it, and before that (or if old) the last that all members had.
func FirstConfig(pools []mcfgv1.MachineConfigPool, node *corev1.Node, old bool) string {
	name := firstPool(pools, node)
	for i := range pools {
		if pool := &pools[i]; pool.Name == name {
			if pool.Status.UpdatedMachineCount > 0 && !old {
				return pool.Spec.Configuration.Name
			}
			return cmp.Or(pool.Status.Configuration.Name, pool.Spec.Configuration.Name)
		}
	}
	return ""
}

// firstPool returns the node's pool, or worker if it is in none.
func firstPool(pools []mcfgv1.MachineConfigPool, node *corev1.Node) string {
	for pool := range Members(pools, []*corev1.Node{node}) {
		return pool
	}
	return worker
}

// takeCensus forgets the machines of deleted nodes and boots those of new ones.
func (d *daemon) takeCensus(ctx context.Context, pass *sim.Pass, nodes []*corev1.Node) error {
	present := make(map[string]*machine, len(nodes))
	var arrivals []*corev1.Node
	for _, node := range nodes {
		if m := d.machines[node.Name]; m != nil && m.uid == node.UID {
			present[node.Name] = m
		} else if !sim.IsWindows(node) {
			arrivals = append(arrivals, node)
		}
	}
	for name := range d.machines {
		if present[name] == nil {
			d.ledger.Leave(name)
		}
	}
	d.machines = present
	if len(arrivals) == 0 {
		return nil
	}
	return d.admit(ctx, pass, arrivals)
}

func (d *daemon) admit(ctx context.Context, pass *sim.Pass, nodes []*corev1.Node) error {
	pools, err := Pools(ctx, d.Client)
	if err != nil {
		return err
	}
	// With no pools there is no config, and nothing for a daemon to manage.
	images, arrivals := map[string]*image{"": {}}, map[string]oracle.Arrival{}
	for _, node := range nodes {
		config := cmp.Or(node.Annotations[CurrentConfig], pass.JoinsOn[node.Name], FirstConfig(pools, node, false))
		if images[config] == nil {
			if images[config], err = loadImage(ctx, d.Client, config); err != nil {
				return fmt.Errorf("boot new node %s: %w", node.Name, err)
			}
		}
		arrivals[node.Name] = oracle.Arrival{Pool: firstPool(pools, node), Disk: images[config].Disk}
	}
	if err := d.ledger.Join(ctx, arrivals); err != nil {
		return err
	}
	for _, node := range nodes {
		d.machines[node.Name] = &machine{uid: node.UID, disk: images[arrivals[node.Name].Disk.Config]}
	}
	return nil
}

func (d *daemon) powerOff(ctx context.Context, pass *sim.Pass, node *corev1.Node, m *machine) error {
	d.ledger.Down(node.Name)
	m.downSince = d.Clock.Now()
	pass.Reached(m.downSince.Add(d.Delays.Reboot))
	return d.postStatus(ctx, node, false)
}

// whileDown keeps the node NotReady until it has been away long enough, then boots it.
func (d *daemon) whileDown(ctx context.Context, pass *sim.Pass, node *corev1.Node, m *machine) error {
	if sim.KubeletRuns(node) {
		return d.postStatus(ctx, node, false)
	}
	if pass.HeldNode[node.Name] == sim.StageRebooting || !pass.Reached(m.downSince.Add(d.Delays.Reboot)) {
		return nil
	}
	if err := d.ledger.Up(ctx, node.Name, m.disk.Disk); err != nil {
		return err
	}
	if err := d.postStatus(ctx, node, true); err != nil {
		return err
	}
	m.downSince = time.Time{}
	return nil
}

func (d *daemon) postStatus(ctx context.Context, node *corev1.Node, up bool) error {
	if d.Kubelets != nil {
		return nil // they post their own
	}
	changed := node.DeepCopy()
	sim.SetUp(changed, up, d.Clock.Now())
	if up && d.ledger.Faults()[node.Name] != "" {
		sim.SetNetworkDown(changed, d.Clock.Now())
	}
	if up {
		d.boots++
		changed.Status.NodeInfo.BootID = fmt.Sprintf("00000001-0000-4000-8000-%012x", d.boots)
	}
	return client.IgnoreNotFound(d.Client.Status().Patch(ctx, changed, client.MergeFrom(node)))
}
