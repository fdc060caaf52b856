package stock_test

import (
	"net/http"
	"testing"

	h "github.com/cnoctl/cnoctl/test/harness"
)

func TestThePodReportsOnAWorkflowThatAnotherRunnerAdvances(t *testing.T) {
	endpoint := h.NewEndpoint(t)
	endpoint.IssueCertificate()
	w, cmd := halfMigrated(t)
	w.deployRunner().Kill() // that one serves no metrics
	kubeconfig, err := suite.Server(t).KubeconfigFor("system:serviceaccount:cnoctl:cnoctl-runner")
	h.Must(t, err)
	h.Launch(t, nil, suite.Program(t, "cluster-network-operator"),
		append([]string{"start", "--drive-stock", "--kubeconfig", kubeconfig, "--health-probe-bind-address=0"}, endpoint.Flags()...)...)
	scraper := w.Token("scraper", "/metrics")

	endpoint.Await(scraper, `cnoctl_workflow_phase{kind="MTUMigration",phase="WaitingForMachines"} 1`, "cnoctl_migration_unfinished 1",
		`cnoctl_pool_updated_machines{pool="master"} 1`, `cnoctl_pool_machines{pool="worker"} 2`)
	code, _ := endpoint.Get("")
	h.Equal(t, "the answer to no token", code, http.StatusUnauthorized)

	w.ReleaseNode("worker-1")
	cmd.Wait().Expect(exitDone, "Succeeded")
	endpoint.Await(scraper, `cnoctl_workflow_phase{kind="MTUMigration",phase="Succeeded"} 1`, "cnoctl_migration_unfinished 0",
		`cnoctl_pool_updated_machines{pool="worker"} 2`)
}
