package e2e_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

func TestMetricsFollowAMigrationAndReachOnlyThoseWithTheRight(t *testing.T) {
	endpoint := h.NewEndpoint(t)
	// The network installs with no certificate, as it must: the service CA runs on it.
	w := suite.New(t, h.Options{Operator: h.Process(suite.Program(t, "cluster-network-operator"), endpoint.Flags()...)})
	scraper, stranger := w.Token("scraper", "/metrics"), w.Token("stranger", "/logs")
	expect := func(what, token string, want int) {
		t.Helper()
		if code, body := endpoint.Get(token); code != want || strings.Contains(body, "cnoctl_") != (want == http.StatusOK) {
			t.Errorf("%s: got %d, want %d\n%s", what, code, want, body)
		}
	}
	expect("before the certificate", scraper, 0)

	endpoint.IssueCertificate()
	endpoint.Await(scraper, `cnoctl_workflows_total{kind="Install",outcome="Succeeded"} 1`, "cnoctl_migration_unfinished 0")
	expect("no token", "", http.StatusUnauthorized)
	expect("an unknown token", "unknown", http.StatusUnauthorized)
	expect("a token without the right", stranger, http.StatusForbidden)
	endpoint.IssueCertificate()
	expect("a renewed certificate", scraper, http.StatusOK)

	w.HoldNode("worker-1", sandbox.StagePicked)
	w.Cnoctl("migrate", "mtu", "--to", "1354", "--yes", "--wait=false").Expect(exitDone)
	endpoint.Await(scraper,
		`cnoctl_workflow_phase{kind="MTUMigration",phase="WaitingForMachines"} 1`, "cnoctl_migration_unfinished 1",
		`cnoctl_pool_updated_machines{pool="master"} 1`, `cnoctl_pool_machines{pool="worker"} 2`, `cnoctl_workflow_step{kind="MTUMigration"} 1`)

	w.OperatorProxy.BeginOutage()
	expect("while nobody can be checked", scraper, http.StatusServiceUnavailable)
	w.OperatorProxy.EndOutage()
}
