package stock_test

import (
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

var dualStack = []string{"migrate", "dual-stack", "--cluster-network", "fd01::/48", "--service-network", "fd02::/112", "--yes"}

func TestAHostedClusterWaitsForItsPodsAndKeepsItsRanges(t *testing.T) {
	w := onModel(t, sandbox.Options{Hosted: true, Workers: 2})
	w.CnoctlReadOnly("migrate", "cluster-network", "--to", "10.128.0.0/13", "--yes").Expect(exitRefused, "HostedCluster")
	w.CnoctlReadOnly(dualStack...).Expect(exitRefused, "HostedCluster")
	w.CnoctlReadOnly(migrate(roomyMTU)...).Expect(exitRefused, "Machine Config Operator")

	w.Hold(sandbox.HopWorkloads)
	command := w.StartCnoctl("migrate", "gateway", "--to", "local", "--yes")
	w.Eventually("cnoctl waits for ovnkube-node", func() bool {
		return command.Ended() || strings.Contains(command.Stderr.String(), "ovnkube-node")
	})
	if command.Ended() {
		t.Fatalf("cnoctl ended while ovnkube-node was rolling:\n%s", &command.Stderr)
	}
	w.Release(sandbox.HopWorkloads)
	command.Wait().Expect(exitDone)
	node := h.Find[appsv1.DaemonSet](w.World, h.OVNNamespace, "ovnkube-node")
	h.Equal(t, "updated pods", node.Status.UpdatedNumberScheduled, node.Status.DesiredNumberScheduled)
}

func TestDualStackIsRefusedWhereNoKubeletWouldGetIt(t *testing.T) {
	w := onModel(t, sandbox.Options{Version: "4.13.9", Platform: configv1.VSpherePlatformType})
	w.CnoctlReadOnly(dualStack...).Expect(exitRefused, "4.13.9", "needs 4.14")
	w.CnoctlReadOnly("migrate", "subnets", "--join", "100.70.0.0/16", "--yes").Expect(exitRefused, "needs 4.14")
}

func TestAReleaseNewerThanTheTableGetsAWarning(t *testing.T) {
	w := onModel(t, sandbox.Options{Version: "4.30.0"})
	w.CnoctlReadOnly(migrate(roomyMTU, "--dry-run")...).Expect(exitDone, "4.30.0 is newer than 4.22")
}

func TestALiveMigrationOfThePluginIsLeftAlone(t *testing.T) {
	w := onModel(t, sandbox.Options{Version: "4.16.0"})
	const live = `{"spec":{"migration":{"mode":"Live","mtu":{"machine":{"to":1500},"network":{"from":1400,"to":1354}}}}}`
	operator := &operv1.Network{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}
	h.Must(t, w.Client.Patch(t.Context(), operator, client.RawPatch(types.MergePatchType, []byte(live))))
	w.Eventually("stock has taken the migration", func() bool { return w.ClusterConfig().Status.Migration != nil })

	status := w.CnoctlReadOnly("status").Expect(exitDone, "another network plugin, live")
	if strings.Contains(status.Stdout, "by hand") {
		t.Errorf("it is taken for an MTU migration:\n%s", status.Stdout)
	}
	for _, command := range [][]string{migrate(roomyMTU), {"force-reset", "--yes"}, {"abort", "--yes"}} {
		w.CnoctlReadOnly(command...).Expect(exitRefused, "live")
	}
}
