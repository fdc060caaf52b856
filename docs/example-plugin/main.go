// Command example-plugin is the smallest operator of a third-party network: it
// rolls out a plugin as the cluster config asks, and then publishes what is in use.
package main

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

const (
	networkType = "Example"
	// name is that of the namespace, the DaemonSet and the field manager.
	name = "example-plugin"
)

type operator struct {
	api   client.Client
	image string
	mtu   int
}

func main() {
	var o operator
	flag.StringVar(&o.image, "image", "", "an image with a shell, for the DaemonSet")
	flag.IntVar(&o.mtu, "mtu", 1500, "the pods' MTU")
	flag.Parse()
	log.SetLogger(logr.FromSlogHandler(slog.Default().Handler()))
	if err := o.run(signals.SetupSignalHandler()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func (o *operator) run(ctx context.Context) error {
	scheme, kinds := runtime.NewScheme(), runtime.NewSchemeBuilder(appsv1.AddToScheme, configv1.Install)
	if err := kinds.AddToScheme(scheme); err != nil {
		return err
	}
	connection, err := config.GetConfig()
	if err != nil {
		return err
	}
	m, err := manager.New(connection, manager.Options{
		Scheme: scheme, Metrics: metricsserver.Options{BindAddress: "0"},
		Cache: cache.Options{DefaultNamespaces: map[string]cache.Config{name: {}}},
	})
	if err != nil {
		return err
	}
	o.api = client.WithFieldOwner(m.GetClient(), name)
	c, err := controller.New("network", m, controller.Options{Reconciler: o})
	if err != nil {
		return err
	}
	for _, kind := range []client.Object{&configv1.Network{}, &appsv1.DaemonSet{}} {
		if err := c.Watch(source.Kind[client.Object](m.GetCache(), kind, &handler.EnqueueRequestForObject{})); err != nil {
			return err
		}
	}
	return m.Start(ctx)
}

// Reconcile publishes only what has reached every node: the rest of the cluster acts on the status.
func (o *operator) Reconcile(ctx context.Context, _ reconcile.Request) (done reconcile.Result, err error) {
	var network configv1.Network
	if err := o.api.Get(ctx, client.ObjectKey{Name: "cluster"}, &network); err != nil || network.Spec.NetworkType != networkType {
		return done, client.IgnoreNotFound(err)
	}
	if rolledOut, err := o.rollOut(ctx, network.Spec); !rolledOut {
		return done, err
	}
	published := network.DeepCopy()
	published.Status.NetworkType, published.Status.ClusterNetworkMTU = networkType, o.mtu
	published.Status.ClusterNetwork, published.Status.ServiceNetwork = network.Spec.ClusterNetwork, network.Spec.ServiceNetwork
	if equality.Semantic.DeepEqual(published.Status, network.Status) {
		return done, nil
	}
	// This kind has no status subresource, and a merge patch leaves the conditions to their owners.
	return done, o.api.Patch(ctx, published, client.MergeFrom(&network))
}
