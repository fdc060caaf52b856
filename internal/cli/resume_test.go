package cli

import (
	"testing"

	operv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/migrations"
)

func TestPauseAfterStepReachesAWorkflowThatIsAlreadyRunning(t *testing.T) {
	for name, flags := range map[string]changeFlags{"resume": {releases: true}, "the same command": {}} {
		t.Run(name, func(t *testing.T) {
			ctx := t.Context()
			network := &operv1.Network{ObjectMeta: metav1.ObjectMeta{Name: names.Singleton}, Spec: *rt.Spec(1400)}
			c := cluster.New(fake.NewClientBuilder().WithScheme(kube.Scheme()).WithObjects(network).Build(), rt.Now)
			records, err := c.Store.Open(ctx)
			rt.Must(t, err)
			w, err := records.Next(rt.Plan(t, migrations.Request{Applied: rt.Spec(1400), Desired: rt.Spec(1354)}), "test", rt.Now())
			rt.Must(t, err)
			rt.Must(t, records.Begin(ctx, w))
			session, err := control.Attach(ctx, c, &rest.Config{})
			rt.Must(t, err)

			flags.pauseAfterStep = true
			rt.Must(t, new(app).unblock(ctx, session, w, &flags))
			records, err = c.Store.Open(ctx)
			rt.Must(t, err)
			if !records.Current.PauseAfterStep {
				t.Error("the record does not pause after the step")
			}
		})
	}
}
