// Package hostmtu learns the hosts' MTU: the program that measures it, and the controller that runs that program.
package hostmtu

import (
	"context"
	"fmt"
	"strconv"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/operator/controllers"
)

const (
	cause   = names.CauseMTUProbeFailed
	recheck = 30 * time.Second
)

// Record writes an MTU to a ConfigMap.
func Record(ctx context.Context, api client.Client, namespace, name string, mtu int) error {
	cm := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	patch := client.MergeFrom(cm.DeepCopy())
	cm.Data = map[string]string{names.HostMTUKey: strconv.Itoa(mtu)}
	err := api.Create(ctx, cm.DeepCopy())
	if apierrors.IsAlreadyExists(err) {
		err = api.Patch(ctx, cm, patch)
	}
	if err != nil {
		return fmt.Errorf("writing ConfigMap %s/%s: %w", namespace, name, err)
	}
	return nil
}

// Due reports whether the host MTU is yet to be probed. A hosted cluster may have no node to probe.
func Due(ctx context.Context, api client.Reader) (bool, error) {
	cm, err := kube.Find[corev1.ConfigMap](ctx, api, names.Namespace, names.HostMTUConfigMap)
	if err != nil {
		return false, err
	}
	if cm != nil {
		return false, nil
	}
	infrastructure, err := kube.Find[configv1.Infrastructure](ctx, api, "", names.Singleton)
	return infrastructure != nil && infrastructure.Status.ControlPlaneTopology != configv1.ExternalTopologyMode, err
}

type prober struct {
	cluster *cluster.Cluster
	job     Job
	grace   controllers.GraceTimer
}

// Controller runs the Job while the ConfigMap is missing, and removes it afterwards.
func Controller(api client.Client, job Job, now func() time.Time) controllers.Controller {
	p := &prober{cluster: cluster.New(api, now), job: job}
	return controllers.Controller{Name: "mtu-probe", Cause: cause, Sync: p.sync, Watches: []controllers.Watch{
		controllers.Named("", "configmaps", names.Namespace, names.HostMTUConfigMap),
		controllers.Named(batchv1.GroupName, "jobs", names.Namespace, jobName),
		controllers.Named(configv1.GroupName, "infrastructures", "", names.Singleton),
	}}
}

func (p *prober) sync(ctx context.Context) (time.Duration, error) {
	due, err := Due(ctx, p.cluster.Live)
	if err != nil {
		return 0, err
	}
	if !due {
		p.grace.Reset()
		return 0, p.remove(ctx)
	}
	view, err := p.cluster.ReadConfig(ctx)
	if err != nil {
		return 0, err
	}
	if view.Unmanaged() {
		return recheck, nil
	}
	if err := p.launch(ctx, view.Infrastructure); err != nil {
		return 0, fmt.Errorf("starting Job %s: %w", jobName, err)
	}
	left := p.grace.Failing(p.cluster.Now())
	if left > 0 {
		return left, nil
	}
	return recheck, &controllers.Fault{
		Cause: cause, Message: "Job " + jobName + " has not reported the host MTU within two minutes",
		Next: "oc -n " + names.Namespace + " describe pods -l job-name=" + jobName,
	}
}

func (p *prober) launch(ctx context.Context, infrastructure configv1.InfrastructureStatus) error {
	job, err := p.job.build(infrastructure)
	if err != nil {
		return err
	}
	for _, wanted := range append(access(), job) {
		present, err := p.find(ctx, wanted)
		if err != nil {
			return err
		}
		old, isJob := present.(*batchv1.Job)
		switch {
		case present == nil:
			err = p.cluster.Live.Create(ctx, wanted)
		// A Job's template cannot be changed. Its deletion wakes the next pass.
		case isJob && outdated(old, job):
			err = p.delete(ctx, old)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *prober) remove(ctx context.Context) error {
	for _, obj := range append([]client.Object{&batchv1.Job{ObjectMeta: objectMeta()}}, access()...) {
		present, err := p.find(ctx, obj)
		if present != nil {
			err = p.delete(ctx, present)
		}
		if err != nil {
			return fmt.Errorf("removing the MTU prober: %w", err)
		}
	}
	return nil
}

func (p *prober) find(ctx context.Context, like client.Object) (client.Object, error) {
	gvk, err := p.cluster.Live.GroupVersionKindFor(like)
	if err != nil {
		return nil, err
	}
	blank, err := p.cluster.Live.Scheme().New(gvk)
	if err != nil {
		return nil, err
	}
	found := blank.(client.Object)
	if err := p.cluster.Live.Get(ctx, client.ObjectKeyFromObject(like), found); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return found, nil
}

// delete takes a Job's pods along, which the default policy would leave behind.
func (p *prober) delete(ctx context.Context, obj client.Object) error {
	return client.IgnoreNotFound(p.cluster.Live.Delete(ctx, obj, client.PropagationPolicy(metav1.DeletePropagationBackground)))
}
