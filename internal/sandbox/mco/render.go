package mco

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

type renderer struct {
	sim.Env
	// last has each pool's last merge.
	last map[string]merged
}

// merged is the outcome of a merge, and the versions of the objects that went into it.
type merged struct {
	inputs   string
	rendered *mcfgv1.MachineConfig
	failure  error
}

// Render is hop 3. For each pool it merges the selected MachineConfigs into one
// that is named for its content, and makes that the pool's target.
func Render(env sim.Env) *sim.Loop {
	watches := sim.On(&mcfgv1.ControllerConfig{}, &mcfgv1.MachineConfig{}, &mcfgv1.MachineConfigPool{})
	return sim.NewLoop(env, sim.HopRender, watches, renderer{env, map[string]merged{}}.sync)
}

func (r renderer) sync(ctx context.Context, pass *sim.Pass) error {
	var config mcfgv1.ControllerConfig
	if err := r.Client.Get(ctx, client.ObjectKey{Name: ControllerConfigName}, &config); err != nil {
		return client.IgnoreNotFound(err)
	}
	if !templatesAre(&config, mcfgv1.TemplateControllerCompleted) {
		return nil
	}
	var configs mcfgv1.MachineConfigList
	if err := r.Client.List(ctx, &configs, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	pools, err := Pools(ctx, r.Client)
	errs := []error{err}
	for i := range pools {
		if !pass.HeldRender[pools[i].Name] {
			errs = append(errs, r.syncPool(ctx, pass, &pools[i], configs.Items))
		}
	}
	return errors.Join(errs...)
}

func (r renderer) syncPool(ctx context.Context, pass *sim.Pass, pool *mcfgv1.MachineConfigPool, configs []mcfgv1.MachineConfig) error {
	sources := selectConfigs(pool, configs)
	rendered, failure := r.merge(pool, sources)
	if fault := pass.RenderFault[pool.Name]; fault != "" {
		failure = errors.New(fault)
	}
	if failure != nil {
		return r.report(ctx, pass, pool, fmt.Sprintf("Failed to render configuration for pool %s: %v", pool.Name, failure))
	}
	want := pool.DeepCopy()
	want.Spec.Configuration.Name, want.Spec.Configuration.Source = rendered.Name, references(sources)
	exists := slices.ContainsFunc(configs, func(mc mcfgv1.MachineConfig) bool { return mc.Name == rendered.Name })
	if !exists || !equality.Semantic.DeepEqual(want.Spec, pool.Spec) {
		if !pass.Due(pool.Name, r.Delays.Render) {
			return nil
		}
		if !exists {
			if err := r.Client.Create(ctx, rendered.DeepCopy()); client.IgnoreAlreadyExists(err) != nil {
				return fmt.Errorf("create %s: %w", rendered.Name, err)
			}
		}
		if err := r.Client.Patch(ctx, want, client.MergeFrom(pool)); err != nil {
			return fmt.Errorf("retarget pool %s: %w", pool.Name, err)
		}
	}
	return r.report(ctx, pass, want, "")
}

// merge spares the work when only the pool's status has changed, as is usual.
func (r renderer) merge(pool *mcfgv1.MachineConfigPool, sources []*mcfgv1.MachineConfig) (*mcfgv1.MachineConfig, error) {
	versions := []string{string(pool.UID)}
	for _, mc := range sources {
		versions = append(versions, mc.Name, mc.ResourceVersion)
	}
	last, inputs := r.last[pool.Name], strings.Join(versions, " ")
	if last.inputs != inputs {
		last.inputs = inputs
		last.rendered, last.failure = merge(pool, sources)
		r.last[pool.Name] = last
	}
	return last.rendered, last.failure
}

func (r renderer) report(ctx context.Context, pass *sim.Pass, pool *mcfgv1.MachineConfigPool, failure string) error {
	want := pool.DeepCopy()
	setPoolCondition(want, mcfgv1.MachineConfigPoolRenderDegraded, failure != "", "", failure, pass.Now)
	if equality.Semantic.DeepEqual(want.Status, pool.Status) {
		return nil
	}
	return r.Client.Status().Update(ctx, want)
}

// selectConfigs returns the pool's sources in merge order: worker role first, then by name.
func selectConfigs(pool *mcfgv1.MachineConfigPool, configs []mcfgv1.MachineConfig) []*mcfgv1.MachineConfig {
	selector := selectorOf(pool.Spec.MachineConfigSelector)
	var sources []*mcfgv1.MachineConfig
	for i := range configs {
		if selector.Matches(labels.Set(configs[i].Labels)) {
			sources = append(sources, &configs[i])
		}
	}
	rank := func(mc *mcfgv1.MachineConfig) int {
		if mc.Labels[mcfgv1.MachineConfigRoleLabelKey] == worker {
			return 0
		}
		return 1
	}
	slices.SortFunc(sources, func(a, b *mcfgv1.MachineConfig) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Name, b.Name))
	})
	return sources
}

func references(sources []*mcfgv1.MachineConfig) []corev1.ObjectReference {
	refs := make([]corev1.ObjectReference, len(sources))
	for i, mc := range sources {
		refs[i] = corev1.ObjectReference{APIVersion: mcfgv1.GroupVersion.String(), Kind: "MachineConfig", Name: mc.Name}
	}
	return refs
}
