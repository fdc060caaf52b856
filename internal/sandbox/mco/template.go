package mco

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

type templater struct {
	sim.Env
	templates Templates
}

// Template is hop 2. It rewrites each role's base MachineConfigs in place from
// the ControllerConfig, whose status says Running and then Completed. An edit
// to a base MachineConfig stands until the ControllerConfig next changes.
func Template(env sim.Env, templates Templates) *sim.Loop {
	return sim.NewLoop(env, sim.HopTemplate, sim.On(&mcfgv1.ControllerConfig{}), templater{env, templates}.sync)
}

func (t templater) sync(ctx context.Context, pass *sim.Pass) error {
	var config mcfgv1.ControllerConfig
	if err := t.Client.Get(ctx, client.ObjectKey{Name: ControllerConfigName}, &config); err != nil {
		return client.IgnoreNotFound(err)
	}
	if pass.TemplateFault != "" {
		if templatesAre(&config, mcfgv1.TemplateControllerFailing) {
			return nil
		}
		return t.report(ctx, pass, &config, mcfgv1.TemplateControllerFailing, pass.TemplateFault)
	}
	if templatesAre(&config, mcfgv1.TemplateControllerCompleted) || !pass.Due("sync", t.Delays.Template) {
		return nil
	}
	if !templatesAre(&config, mcfgv1.TemplateControllerRunning) {
		return t.report(ctx, pass, &config, mcfgv1.TemplateControllerRunning, fmt.Sprintf("syncing towards (%d) generation", config.Generation))
	}
	stale, err := t.stale(ctx, &config.Spec)
	if err != nil {
		return err
	}
	for _, mc := range stale {
		if mc.ResourceVersion == "" {
			err = t.Client.Create(ctx, mc)
		} else {
			err = t.Client.Update(ctx, mc)
		}
		if err != nil {
			return fmt.Errorf("write MachineConfig %s: %w", mc.Name, err)
		}
	}
	return t.report(ctx, pass, &config, mcfgv1.TemplateControllerCompleted, fmt.Sprintf("sync completed towards (%d) generation", config.Generation))
}

// stale returns the base MachineConfigs that need writing.
func (t templater) stale(ctx context.Context, spec *mcfgv1.ControllerConfigSpec) ([]*mcfgv1.MachineConfig, error) {
	wanted, err := t.templates.baseConfigs(spec)
	if err != nil {
		return nil, err
	}
	var stale []*mcfgv1.MachineConfig
	for _, want := range wanted {
		var have mcfgv1.MachineConfig
		err := t.Client.Get(ctx, client.ObjectKeyFromObject(want), &have)
		if err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
		if !sameIgnition(&have, want) {
			want.ResourceVersion = have.ResourceVersion
			stale = append(stale, want)
		}
	}
	return stale, nil
}

func sameIgnition(a, b *mcfgv1.MachineConfig) bool {
	ignA, errA := parseIgnition(a)
	ignB, errB := parseIgnition(b)
	return errA == nil && errB == nil && reflect.DeepEqual(ignA, ignB)
}

// templatesAre reports whether the condition is True for the present generation.
func templatesAre(config *mcfgv1.ControllerConfig, kind mcfgv1.ControllerConfigStatusConditionType) bool {
	return config.Status.ObservedGeneration == config.Generation &&
		slices.ContainsFunc(config.Status.Conditions, func(c mcfgv1.ControllerConfigStatusCondition) bool {
			return c.Type == kind && c.Status == corev1.ConditionTrue
		})
}

func (t templater) report(ctx context.Context, pass *sim.Pass, config *mcfgv1.ControllerConfig, is mcfgv1.ControllerConfigStatusConditionType, message string) error {
	config.Status.ObservedGeneration, config.Status.Conditions = config.Generation, nil
	for _, kind := range []mcfgv1.ControllerConfigStatusConditionType{
		mcfgv1.TemplateControllerRunning, mcfgv1.TemplateControllerCompleted, mcfgv1.TemplateControllerFailing,
	} {
		condition := mcfgv1.ControllerConfigStatusCondition{Type: kind, Status: conditionStatus(kind == is), LastTransitionTime: metav1.NewTime(pass.Now)}
		if kind == is {
			condition.Message = message
		}
		config.Status.Conditions = append(config.Status.Conditions, condition)
	}
	return t.Client.Status().Update(ctx, config)
}
