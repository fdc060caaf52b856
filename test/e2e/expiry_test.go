package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/cnoctl/cnoctl/internal/checks/mtucheck"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

func TestKubernetesRemovesWhatAKilledCheckLeaves(t *testing.T) {
	w := suite.New(t, h.Options{Cluster: sandbox.Options{PodsNeverStart: true}})
	// A run that is never stepped again is as good as killed.
	_, err := mtucheck.Survey{}.Start(w.Client).Step(t.Context())
	h.Must(t, err)
	const policyAndTargets = 4
	h.Equal(t, "objects made", probeObjects(t, w), policyAndTargets)

	controllers := exec.CommandContext(t.Context(), filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "kube-controller-manager"),
		"--controllers=job,ttl-after-finished,garbagecollector", "--leader-elect=false", "--secure-port=0",
		"--kubeconfig="+suite.Server(t).Kubeconfig)
	h.Must(t, controllers.Start())
	t.Cleanup(func() { _ = controllers.Wait() })
	var jobs batchv1.JobList
	w.Eventually("the Job's time runs", func() bool {
		h.Must(t, w.Client.List(t.Context(), &jobs))
		return len(jobs.Items) == 1 && jobs.Items[0].Status.StartTime != nil
	})
	h.Equal(t, "objects before the deadline", probeObjects(t, w), policyAndTargets)

	w.Patch(&jobs.Items[0], `{"spec":{"activeDeadlineSeconds":1}}`)
	w.Eventually("nothing is left", func() bool {
		h.Must(t, w.Client.List(t.Context(), &jobs))
		return len(jobs.Items)+probeObjects(t, w) == 0
	})
}
