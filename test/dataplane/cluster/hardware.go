//go:build linux

package cluster

import (
	"context"
	"errors"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/test/dataplane/node"
	"github.com/cnoctl/cnoctl/test/lab"
)

// hardware does to the nodes what the simulated Machine Config Operator decides.
type hardware struct{ lab *Lab }

// PowerOn fails the test and not the simulator, which would only try again.
func (hw hardware) PowerOn(ctx context.Context, name, rendered string) error {
	config, err := hw.lab.nodeConfig(ctx, name, rendered)
	if err == nil {
		err = hw.lab.rack.PowerOn(config)
	}
	if err != nil {
		hw.lab.owner.Errorf("booting %s from %s: %v", name, rendered, err)
		hw.lab.bootFailed.Store(true)
	}
	return nil
}

func (hw hardware) PowerOff(name string) {
	if err := errors.Join(hw.lab.leave(name), hw.lab.rack.PowerOff(name)); err != nil {
		hw.lab.owner.Errorf("powering %s off: %v", name, err)
	}
}

// Evict waits for the node's turn, ends its traffic, and deletes each pod that a drain would.
func (hw hardware) Evict(ctx context.Context, name string) (bool, error) {
	l := hw.lab
	if !l.turns.take(name) {
		return false, nil
	}
	var pods corev1.PodList
	if err := errors.Join(l.leave(name), l.Client.List(ctx, &pods, client.MatchingFields{"spec.nodeName": name})); err != nil {
		return false, err
	}
	evictable := slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		owner := metav1.GetControllerOf(&pod)
		return owner != nil && owner.Kind == "DaemonSet"
	})
	for _, pod := range evictable {
		if pod.DeletionTimestamp != nil {
			continue
		}
		if err := l.Client.Delete(ctx, &pod); client.IgnoreNotFound(err) != nil {
			return false, err
		}
	}
	return len(evictable) == 0, nil
}

func (l *Lab) nodeConfig(ctx context.Context, name, rendered string) (node.Config, error) {
	o := l.options
	config := node.Config{
		Name: name, IPv4: addressOf(name, Gateway), IPv6: addressOf(name, gateway6), Rendered: &mcfgv1.MachineConfig{},
		Server: l.Server.Config.Host, ServerCA: l.Server.Config.CAData, Scratch: l.scratch, Logs: o.Logs,
		Layers: append(slices.Clone(o.Layers), o.Programs), Datapath: o.Datapath, Services: o.Services, Slowness: o.Slowness, NotRun: NotRun,
	}
	var errSizes, errCredentials error
	config.Sizes, errSizes = lab.BootHost(ctx, l.Client, rendered, l.originalMTUs[name])
	config.Credentials, errCredentials = l.authority.kubeletCredentials(name)
	return config, errors.Join(errSizes, errCredentials, l.Client.Get(ctx, client.ObjectKey{Name: rendered}, config.Rendered))
}
