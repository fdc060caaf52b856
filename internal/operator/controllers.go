package operator

import (
	"cmp"
	"context"

	"k8s.io/client-go/metadata"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/cnoctl/cnoctl/internal/operator/controllers"
	"github.com/cnoctl/cnoctl/internal/operator/controllers/hostmtu"
	"github.com/cnoctl/cnoctl/internal/operator/controllers/ingresslabels"
	"github.com/cnoctl/cnoctl/internal/operator/controllers/pki"
	"github.com/cnoctl/cnoctl/internal/operator/controllers/proxyconfig"
	"github.com/cnoctl/cnoctl/internal/operator/controllers/signer"
	"github.com/cnoctl/cnoctl/internal/operator/controllers/trustbundle"
)

// imageCABundle is where our image, like one of RHEL, keeps the public CAs.
const imageCABundle = "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem"

// addControllers adds the controllers that need no workflow. Their faults reach Degraded through r.
func addControllers(mgr manager.Manager, r *Reconciler, opts Options) error {
	watcher, err := metadata.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	api, now := client.WithFieldOwner(r.cluster.Live, "cluster-network-operator"), r.cluster.Now
	// Network diagnostics run the operator's own image too.
	job := hostmtu.Job{
		Image:         cmp.Or(opts.Image, opts.Release.Images.CheckSource),
		APIServerHost: opts.Release.APIServerHost,
		APIServerPort: opts.Release.APIServerPort,
	}
	for _, c := range []controllers.Controller{
		pki.Controller(api, now), signer.Controller(api, now), hostmtu.Controller(api, job, now), proxyconfig.Controller(api),
		trustbundle.Publisher(api, opts.SystemCABundle), trustbundle.Injector(api), ingresslabels.Controller(api),
	} {
		err := addLoop(mgr, c.Name, c.Reconciler(&r.faults, now), func(ctx context.Context, wake func()) error {
			for _, watch := range c.Watches {
				if err := watch.Start(ctx, watcher, wake); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
