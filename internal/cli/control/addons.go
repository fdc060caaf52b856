package control

import (
	"cmp"
	"context"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cnoctl/cnoctl/internal/addons"
	"github.com/cnoctl/cnoctl/internal/addons/api"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/mco"
)

// Addons is where a cluster's add-ons stand. Its JSON form is promised.
type Addons struct {
	Operator        addons.Who `json:"operator"`
	OperatorRunning bool       `json:"operatorRunning"`
	// Deployed names the applied add-ons by their fields.
	Deployed  []string         `json:"deployed"`
	MACRange  *api.KubeMacPool `json:"macRange,omitempty"`
	Available bool             `json:"available"`
	// Workflow is the running one, else the last; null if there has been none.
	Workflow *Workflow `json:"workflow"`
	Degraded string    `json:"degraded,omitempty"`
	Notes    []string  `json:"notes,omitempty"`

	// Plain is set on a cluster that is not OpenShift.
	Plain bool `json:"-"`
}

// UnderWay reports whether a workflow of the add-ons is running. The receiver may be nil.
func (a *Addons) UnderWay() bool { return a != nil && a.Workflow != nil && !a.Workflow.Phase.Ended() }

func addonsWorkflowOf(w *addons.Workflow) *Workflow {
	shown := WorkflowOf(addons.Outline(w))
	if shown != nil {
		shown.Resource, shown.AddonsPlan = api.Kind, &w.Plan
	}
	if shown != nil && w.Aborting() {
		shown.AbortedAddonsPlan = &w.Abort.Plan
	}
	return shown
}

func addonsOf(c *addons.Client, v *addons.View, owner addons.Owner) *Addons {
	applied := cmp.Or(v.Applied().Spec, &api.Spec{})
	a := &Addons{
		Operator: owner.Who, OperatorRunning: owner.Alive, Deployed: applied.Deployed(), MACRange: applied.KubeMacPool,
		Available: v.Status.Condition(operv1.OperatorStatusTypeAvailable).Status == operv1.ConditionTrue,
		Workflow:  addonsWorkflowOf(v.Records.Current), Plain: !c.Platform.OpenShift,
	}
	degraded := v.Status.Condition(operv1.OperatorStatusTypeDegraded)
	if v.Damage != nil {
		a.Degraded = v.Damage.Error()
	} else if degraded.Status == operv1.ConditionTrue {
		a.Degraded = degraded.Message
	}
	if obstacle := owner.Obstacle(c.Platform); obstacle != "" {
		a.Notes = []string{obstacle}
		return a
	}
	if !owner.Alive {
		a.Notes = []string{"the add-ons' operator is not running, and nothing moves until it is back"}
	}
	for _, fault := range api.Undeployed(v.Spec) {
		a.Notes = append(a.Notes, fault.String())
	}
	return a
}

// readAddons returns a nil view where a user of OpenShift may not see add-ons: the network is theirs to see all the same.
func (s *Session) readAddons(ctx context.Context) (*addons.Client, *addons.View, error) {
	c, err := addons.Open(s.Cluster)
	if err != nil {
		return nil, nil, err
	}
	v, err := c.Read(ctx)
	if apierrors.IsForbidden(err) && c.Platform.OpenShift {
		return c, nil, nil
	}
	return c, v, err
}

// visibleAddons finds none on an OpenShift cluster that has never had add-ons, or from whose user they are hidden.
func (s *Session) visibleAddons(ctx context.Context) (found *Addons, hidden bool, _ error) {
	c, v, err := s.readAddons(ctx)
	if err != nil {
		return nil, false, err
	}
	if c.Platform.OpenShift && (v == nil || v.Unused()) {
		return nil, v == nil, nil
	}
	owner, err := c.Owner(ctx)
	if c.Platform.OpenShift && apierrors.IsForbidden(err) {
		return nil, true, nil
	}
	if err != nil {
		return nil, false, err
	}
	return addonsOf(c, v, owner), false, nil
}

// statusOfAddons is a Status that tells of the add-ons alone.
func statusOfAddons(a *Addons) *Status {
	return &Status{
		Operator: cluster.Native, OperatorRunning: a.OperatorRunning,
		Workflow: a.Workflow, Pools: []mco.PoolProgress{}, Addons: a,
	}
}

// AllHistory is History with the add-ons' workflows among the network's. If their record cannot be used, it tells leftOut why.
func (s *Session) AllHistory(ctx context.Context, leftOut func(error)) ([]*Workflow, error) {
	c, v, err := s.readAddons(ctx)
	if err != nil {
		return nil, err
	}
	history := []*Workflow{}
	if c.Platform.OpenShift {
		if history, err = s.History(ctx); err != nil {
			return nil, err
		}
	}
	if v == nil {
		return history, nil
	}
	if v.Damage != nil {
		leftOut(v.Damage)
	}
	// The two lists are merged, not sorted, so each keeps its own order even if clocks disagreed.
	at := 0
	for _, w := range v.Records.Workflows {
		for at < len(history) && history[at].StartedAt.After(w.CreatedAt) {
			at++
		}
		history = slices.Insert(history, at, addonsWorkflowOf(w))
		at++
	}
	return history, nil
}
