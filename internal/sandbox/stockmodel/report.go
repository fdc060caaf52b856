package stockmodel

import (
	"cmp"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// level ranks causes: a condition shows only the first.
type level int

const (
	clusterConfigLevel level = iota
	operatorConfigLevel
	poolLevel
	workloadLevel
	levels
)

type cause struct{ reason, message string }

// orNone is no cause if there is no message.
func (c cause) orNone() cause {
	if c.message == "" {
		return cause{}
	}
	return c
}

// report is what stock has to say about itself.
type report struct {
	degraded, progressing [levels]cause
	installed             bool
	// failingSince is the first held-back failure since the last clean pass.
	failingSince time.Time
	// related is nil until this process has rendered.
	related []configv1.ObjectReference
	// machineConfigs is true for a role that has one rendered, and false while its pools drop it.
	machineConfigs map[string]bool
	// stale asks for a publication, even of no news: only that copies others' conditions and prunes.
	stale bool
}

func (r *report) setDegraded(l level, c cause) { r.degraded[l], r.stale = c.orNone(), true }

func (r *report) setProgressing(l level, c cause) { r.progressing[l], r.stale = c.orNone(), true }

// setMachineConfigs reports whether the rendered ones differ from those being followed.
func (r *report) setMachineConfigs(rendered []operand) bool {
	differ := len(rendered) != len(r.machineConfigs)
	for role := range r.machineConfigs {
		r.machineConfigs[role] = false
	}
	for _, mc := range rendered {
		if r.machineConfigs == nil {
			r.machineConfigs = map[string]bool{}
		}
		r.machineConfigs[mc.GetLabels()[roleLabel]] = true
	}
	return differ
}

func condition(kind string, holds bool, c cause) operv1.OperatorCondition {
	return operv1.OperatorCondition{Type: kind, Status: operv1.ConditionStatus(either(holds, "True", "False")), Reason: c.reason, Message: c.message}
}

// conditions returns the given ones, with stock's own brought up to date.
func (r *report) conditions(have []operv1.OperatorCondition, upgradeBlock cause, now time.Time) []operv1.OperatorCondition {
	degraded, progressing := cmp.Or(r.degraded[:]...), cmp.Or(r.progressing[:]...)
	available := condition("Available", true, cause{})
	if !r.installed {
		available = condition("Available", false, cause{"Startup", "The network is starting up"})
	}
	all := slices.Clone(have)
	for _, want := range []operv1.OperatorCondition{
		condition("Degraded", degraded != cause{}, degraded), condition("Upgradeable", upgradeBlock == cause{}, upgradeBlock),
		condition("ManagementStateDegraded", false, cause{}), condition("Progressing", progressing != cause{}, progressing), available,
	} {
		want.LastTransitionTime = metav1.NewTime(now)
		i := slices.IndexFunc(all, func(c operv1.OperatorCondition) bool { return c.Type == want.Type })
		if i < 0 {
			all = append(all, want)
			continue
		}
		if all[i].Status == want.Status {
			want.LastTransitionTime = all[i].LastTransitionTime
		}
		all[i] = want
	}
	return all
}

// copyConditions adds and updates, and never removes.
func copyConditions(status *configv1.ClusterOperatorStatus, from []operv1.OperatorCondition) {
	for _, c := range from {
		copied := configv1.ClusterOperatorStatusCondition{
			Type: configv1.ClusterStatusConditionType(c.Type), Status: configv1.ConditionStatus(c.Status),
			Reason: c.Reason, Message: c.Message, LastTransitionTime: c.LastTransitionTime,
		}
		if i := slices.IndexFunc(status.Conditions, func(have configv1.ClusterOperatorStatusCondition) bool { return have.Type == copied.Type }); i >= 0 {
			status.Conditions[i] = copied
		} else {
			status.Conditions = append(status.Conditions, copied)
		}
	}
}
