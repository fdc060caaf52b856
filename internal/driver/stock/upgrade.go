package stock

import (
	"context"
	"fmt"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/checks/preflight"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/status"
)

// Stock sets Upgradeable on ClusterOperator network at every pass, whatever others have written there.
// The cluster version operator heeds that condition on any ClusterOperator, so the hold is one of our own.

const managedByLabel = "app.kubernetes.io/managed-by"

// WantsUpgradeHold reports whether a workflow is a reason not to start a cluster upgrade.
func WantsUpgradeHold(w *store.Workflow) bool {
	return w != nil && w.Approved && !w.Phase.Ended() && workflow.Migrates(w.Plan)
}

// HoldsUpgrades reports whether the hold is in force.
func HoldsUpgrades(ctx context.Context, c *cluster.Cluster) (bool, error) {
	hold, err := findUpgradeHold(ctx, c)
	return isOurs(hold) && len(hold.Status.Conditions) > 0, err
}

func findUpgradeHold(ctx context.Context, c *cluster.Cluster) (*configv1.ClusterOperator, error) {
	return kube.Find[configv1.ClusterOperator](ctx, c.Live, "", names.UpgradeHold)
}

func isOurs(hold *configv1.ClusterOperator) bool {
	return hold != nil && hold.Labels[managedByLabel] == names.FieldManager
}

// syncUpgradeHold makes the hold agree with the record. A user who may not write it goes without.
func syncUpgradeHold(ctx context.Context, c *cluster.Cluster, view *cluster.View) error {
	hold, err := findUpgradeHold(ctx, c)
	w := view.Records.Current
	switch {
	case err != nil:
	case WantsUpgradeHold(w):
		err = placeUpgradeHold(ctx, c.ActingOn(view), hold, w)
	case isOurs(hold):
		err = client.IgnoreNotFound(c.ActingOn(view).Live.Delete(ctx, hold))
	}
	if cluster.Denied(err) || kube.Absent(err) {
		return nil
	}
	return err
}

func placeUpgradeHold(ctx context.Context, c *cluster.Cluster, hold *configv1.ClusterOperator, w *store.Workflow) error {
	if hold == nil {
		hold = &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{
			Name: names.UpgradeHold, Labels: map[string]string{managedByLabel: names.FieldManager},
		}}
		// Whoever could not lift the hold must not place it.
		if err := c.Live.Delete(ctx, hold, client.DryRunAll); client.IgnoreNotFound(err) != nil {
			return err
		}
		if err := c.Live.Create(ctx, hold); err != nil {
			return client.IgnoreAlreadyExists(err)
		}
	}
	placed := hold.DeepCopy()
	placed.Status.Conditions = kube.WithClusterOperatorConditions(hold.Status.Conditions, holdConditions(w), c.Now())
	if !isOurs(hold) || equality.Semantic.DeepEqual(placed.Status, hold.Status) {
		return nil
	}
	return c.Live.Status().Patch(ctx, placed, client.MergeFrom(hold))
}

// holdConditions are otherwise those of a healthy operator, so that the hold raises no alarm.
func holdConditions(w *store.Workflow) []operv1.OperatorCondition {
	conditions := status.OperatorConditions(status.Snapshot{Available: true, Migrating: true})
	does := "reboots the nodes"
	if w.Plan.RebootsPerNode == 0 {
		does = "changes the pods' MTU"
	}
	for i := range conditions {
		if conditions[i].Type == operv1.OperatorStatusTypeUpgradeable {
			conditions[i].Message = fmt.Sprintf(
				"Network workflow %s (%s) %s; let it finish first. See: cnoctl status", w.ID, w.Kind, does)
		}
	}
	return conditions
}

// noticeUpgrade returns what WorkflowComplete's message is to say of a cluster upgrade; nothing if there is none.
// That message also shows whether the upgrade has had its Event.
func noticeUpgrade(ctx context.Context, c *cluster.Cluster, view *cluster.View) (string, error) {
	w := view.Records.Current
	if !WantsUpgradeHold(w) || w.Blocked != nil && w.Blocked.Cause == names.CauseUpgradeUnderWay {
		return "", nil
	}
	upgrade, err := preflight.Upgrade(ctx, c)
	if upgrade == nil {
		return "", err
	}
	if !strings.Contains(view.Condition(status.WorkflowComplete).Message, upgrade.Message) {
		workflow.NetworkAnnouncer(c, nil).AnnounceMark(ctx, w, *upgrade)
	}
	return "; " + upgrade.Message, nil
}
