package plugincheck

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
)

type gatherer struct {
	*Facts
	api client.Reader
}

// Gather reads the facts of a cluster. What the user may not read makes its checks not checkable.
func Gather(ctx context.Context, api client.Reader, options Options, now time.Time) (*Facts, error) {
	options.Namespaces = slices.Compact(slices.Sorted(slices.Values(options.Namespaces)))
	g := gatherer{&Facts{options: options, live: true, now: now, unknown: map[source]string{}}, api}
	if len(options.Namespaces) == 0 {
		g.unknown[workloads] = "needs the namespace of the vendor's workloads: pass --namespace"
	}
	for _, part := range []struct {
		source source
		what   string
		read   func(context.Context) error
	}{
		{liveConfig, "the cluster config", g.readConfig},
		{operatorConfig, "the operator config", g.readOperatorConfig},
		{workloads, "the vendor's Deployments and DaemonSets", g.readWorkloads},
		{olm, "ClusterServiceVersions", g.readCSVs},
		{operands, "the DaemonSets of Multus and kube-proxy", g.readOperands},
		{nodes, "nodes", g.readNodes},
		{pods, "pods", g.readPods},
		{services, "Services", g.readServices},
	} {
		if err := part.read(ctx); apierrors.IsForbidden(err) {
			g.unknown[part.source] = "needs permission to read " + part.what
		} else if err != nil {
			return nil, fmt.Errorf("reading %s: %w", part.what, err)
		}
	}
	return g.Facts, nil
}

func (g gatherer) readConfig(ctx context.Context) (err error) {
	g.config, err = kube.Find[configv1.Network](ctx, g.api, "", names.Singleton)
	if g.config == nil && err == nil {
		return errors.New("there is no Network object named cluster; is it an OpenShift cluster?")
	}
	return err
}

func (g gatherer) readOperatorConfig(ctx context.Context) (err error) {
	g.operator, err = kube.Find[operv1.Network](ctx, g.api, "", names.Singleton)
	return err
}

func (g gatherer) readWorkloads(ctx context.Context) error {
	for _, namespace := range g.options.Namespaces {
		var deployments appsv1.DeploymentList
		var daemonSets appsv1.DaemonSetList
		for _, list := range []client.ObjectList{&deployments, &daemonSets} {
			if err := g.api.List(ctx, list, client.InNamespace(namespace)); err != nil {
				return err
			}
		}
		g.deployments, g.daemonSets = append(g.deployments, deployments.Items...), append(g.daemonSets, daemonSets.Items...)
	}
	return nil
}

func (g gatherer) readCSVs(ctx context.Context) error {
	for _, namespace := range g.options.Namespaces {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(schema.GroupVersionKind{Group: olmGroup, Version: "v1alpha1", Kind: csvKind + "List"})
		if err := g.api.List(ctx, &list, client.InNamespace(namespace)); kube.Absent(err) {
			g.unknown[olm] = "needs OLM, which this cluster does not have"
		} else if err != nil {
			return err
		}
		for _, item := range list.Items {
			var csv clusterServiceVersion
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &csv); err != nil {
				return err
			}
			g.csvs = append(g.csvs, csv)
		}
	}
	return nil
}

func (g gatherer) readOperands(ctx context.Context) (err error) {
	if g.multus, err = kube.Find[appsv1.DaemonSet](ctx, g.api, names.MultusNamespace, names.Multus); err != nil {
		return err
	}
	g.kubeProxy, err = kube.Find[appsv1.DaemonSet](ctx, g.api, names.KubeProxyNamespace, names.KubeProxy)
	return err
}

func (g gatherer) readNodes(ctx context.Context) error {
	var list corev1.NodeList
	err := g.api.List(ctx, &list)
	g.nodes = list.Items
	return err
}

func (g gatherer) readServices(ctx context.Context) error {
	var list corev1.ServiceList
	err := g.api.List(ctx, &list)
	g.services = list.Items
	return err
}

func (g gatherer) readPods(ctx context.Context) error {
	return kube.EachPod(ctx, g.api, func(pod *corev1.Pod) { g.pods = append(g.pods, slim(*pod)) })
}

// slim keeps what the checks read of a pod.
func slim(pod corev1.Pod) corev1.Pod {
	kept := corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: pod.Namespace, Name: pod.Name, CreationTimestamp: pod.CreationTimestamp,
			Annotations: map[string]string{networkStatusAnnotation: pod.Annotations[networkStatusAnnotation]},
		},
		Spec:   corev1.PodSpec{NodeName: pod.Spec.NodeName, HostNetwork: pod.Spec.HostNetwork},
		Status: corev1.PodStatus{Phase: pod.Status.Phase, PodIP: pod.Status.PodIP, PodIPs: pod.Status.PodIPs},
	}
	if pod.Labels[ProbeLabel] != "" {
		kept.Status.ContainerStatuses = pod.Status.ContainerStatuses
	}
	return kept
}
