package mco_test

import (
	"strings"
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	daemon "github.com/openshift/machine-config-operator/pkg/daemon/constants"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/mco/mcotest"
	"github.com/cnoctl/cnoctl/migrations"
)

type cluster = mcotest.Cluster

var (
	start     = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	numbers   = migrations.MTUNumbers{NetworkTo: 1354, MachineTo: 1500}
	migrate   = migrations.Machines{MTUMigration: &numbers}
	finish    = migrations.Machines{NoMTUMigration: true}
	unrelated = mcotest.Content{Files: []mcotest.File{mcotest.PlainFile("/etc/motd", "hello")}}
)

func after(d time.Duration) mco.Wait { return mco.Wait{Since: start, Now: start.Add(d)} }

func observe(t testing.TB, c *cluster) *mco.Snapshot {
	t.Helper()
	s, err := mco.NewObserver(c).Observe(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// toTemplates takes a migration, or its end, as far as the templates.
func toTemplates(c *cluster, n *migrations.MTUNumbers) {
	c.Publish(n)
	c.Notice()
	c.CompleteTemplates()
}

// toTargets takes the migration as far as every pool's target.
func toTargets(c *cluster) {
	toTemplates(c, &numbers)
	c.Render(mcotest.Migration(numbers))
}

// toNodes takes the migration all the way.
func toNodes(c *cluster) {
	toTargets(c)
	c.Roll()
}

func alsoUnrelated() mcotest.Content {
	content := mcotest.Migration(numbers)
	content.Files = unrelated.Files
	return content
}

func currentConfig(c *cluster, node string) string {
	return c.Nodes[node].Annotations[daemon.CurrentMachineConfigAnnotationKey]
}

// drain has the MCO pick a worker and begin to drain it.
func drain(c *cluster, node string) {
	c.Annotate(node, currentConfig(c, node), c.Target("worker"), "Working")
	c.Nodes[node].Annotations[daemon.DesiredDrainerAnnotationKey] = "drain-" + c.Target("worker")
	c.Nodes[node].Spec.Unschedulable = true
}

// reboot has a worker drained and gone down at the given time.
func reboot(c *cluster, node string, at time.Time) {
	drain(c, node)
	c.Nodes[node].Annotations[daemon.LastAppliedDrainerAnnotationKey] = "drain-" + c.Target("worker")
	c.SetReady(node, false, at)
}

func degrade(c *cluster, node, reason string) {
	c.Nodes[node].Annotations[daemon.MachineConfigDaemonStateAnnotationKey] = "Degraded"
	c.Nodes[node].Annotations[daemon.MachineConfigDaemonReasonAnnotationKey] = reason
}

func setWorkerCondition(c *cluster, kind mcfgv1.MachineConfigPoolConditionType, message string, at time.Time) {
	status := &c.Pools["worker"].Status
	status.Conditions = append(status.Conditions, mcfgv1.MachineConfigPoolCondition{
		Type: kind, Status: corev1.ConditionTrue, Message: message, LastTransitionTime: metav1.NewTime(at)})
}

// want is an expected verdict. An empty message means done.
type want struct {
	message string
	cause   string
	// block is part of the block's message, and next its command.
	block, next string
}

func (w want) check(t *testing.T, v mco.Verdict) {
	t.Helper()
	if v.Done != (w.message == "") || !v.Done && v.Message != w.message {
		t.Errorf("done = %v, message = %q; want message %q", v.Done, v.Message, w.message)
	}
	switch b := v.Block; {
	case b == nil && w.cause == "":
	case b == nil:
		t.Errorf("no block; want %s", w.cause)
	case b.Cause != w.cause || !strings.Contains(b.Message, w.block) || !strings.HasPrefix(b.Next, "oc ") || w.next != "" && b.Next != w.next:
		t.Errorf("block = %+v; want %+v", *b, w)
	}
}
