package realstock_test

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/realstock"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAFolderWithoutABuildIsRefusedBeforeTheServerIsUsed(t *testing.T) {
	_, err := realstock.Start(t.Context(), nil, realstock.Options{Dir: t.TempDir()})
	if err == nil || !strings.Contains(err.Error(), "does not hold a build") {
		t.Fatalf("got %v", err)
	}
}

func TestStockInstallsTheNetworkAndStopsCleanly(t *testing.T) {
	dir := os.Getenv("STOCK_DIR")
	if dir == "" {
		t.Skip("STOCK_DIR does not name a build of the stock operator")
	}
	ctrllog.SetLogger(logr.Discard())
	ctx, cancel := context.WithTimeout(t.Context(), 150*time.Second)
	defer cancel()
	server, err := sandbox.StartServer(ctx, sandbox.ServerOptions{Assets: os.Getenv("KUBEBUILDER_ASSETS"), Log: t.Output()})
	must(t, err)
	t.Cleanup(func() { must(t, server.Stop()) })
	cluster, err := server.StartCluster(ctx, sandbox.Options{Version: os.Getenv("RELEASE")})
	must(t, err)
	started := time.Now()
	stock, err := realstock.Start(ctx, server, realstock.Options{Dir: dir, Log: t.Output()})
	must(t, err)
	t.Cleanup(func() { must(t, stock.Kill()) })

	must(t, stock.WaitInstalled(ctx, server.Client))
	t.Logf("installed after %s", time.Since(started))
	if machines := cluster.Machines(); len(machines) != 6 || machines["worker-0"].Pod.Sends != 1400 || len(cluster.Violations()) > 0 {
		t.Errorf("machines %v, violations %q", machines, cluster.Violations())
	}
	must(t, stock.Stop())
	var lease coordinationv1.Lease
	must(t, server.Client.Get(ctx, client.ObjectKey{Namespace: "openshift-network-operator", Name: "network-operator-lock"}, &lease))
	if holder := ptr.Deref(lease.Spec.HolderIdentity, ""); holder != "" {
		t.Errorf("%s still holds the Lease", holder)
	}
}
