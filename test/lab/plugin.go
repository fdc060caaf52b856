//go:build linux

package lab

import (
	"cmp"
	"context"
	"errors"

	"gopkg.in/gcfg.v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// GeneveOverhead is what OVN adds to a pod's packet between hosts of this one's family.
func (e *Endpoint) GeneveOverhead() int {
	const geneve, option, ethernet = 8, 8, 14
	return e.udpHeaders() + geneve + option + ethernet
}

// StartPlugin reads ovnkube.conf with the library that OVN-Kubernetes uses, and exits where it would.
// It returns the sizes of the host's pods.
func StartPlugin(ctx context.Context, api client.Reader, host *Endpoint) (Sizes, error) {
	var cm corev1.ConfigMap
	if err := api.Get(ctx, client.ObjectKey{Namespace: "openshift-ovn-kubernetes", Name: "ovnkube-config"}, &cm); err != nil {
		return Sizes{}, err
	}
	var conf struct {
		Default struct {
			MTU      int `gcfg:"mtu"`
			Routable int `gcfg:"routable-mtu"`
		}
	}
	if err := gcfg.FatalOnly(gcfg.ReadStringInto(&conf, cm.Data["ovnkube.conf"])); err != nil {
		return Sizes{}, err
	}
	if conf.Default.MTU+host.GeneveOverhead() > host.Accepts {
		return Sizes{}, errors.New("OVN-Kubernetes would exit: the host's MTU is too small for the overlay's")
	}
	return Sizes{Accepts: conf.Default.MTU, Sends: cmp.Or(conf.Default.Routable, conf.Default.MTU)}, nil
}
