//go:build linux

package cluster

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	h "github.com/cnoctl/cnoctl/test/harness"
)

// controllers are those of kube-controller-manager that pods and Services need.
var controllers = []string{
	"daemonset", "deployment", "replicaset", "garbagecollector", "namespace", "serviceaccount",
	"root-ca-cert-publisher", "csrsigning", "endpointslice", "clusterrole-aggregation",
}

func (l *Lab) startControllers() {
	// Another of OpenShift's operators makes this class, and no pod that names it can be created before.
	h.Must(l.owner, l.Client.Create(l.life, &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "openshift-user-critical"}, Value: 1e9}))
	file := func(name string, contents []byte) string {
		path := filepath.Join(l.scratch, name)
		h.Must(l.owner, os.WriteFile(path, contents, 0o600))
		return path
	}
	l.startController("kube-controller-manager", "--controllers="+strings.Join(controllers, ","),
		"--root-ca-file="+file("server-ca.crt", l.Server.Config.CAData),
		"--cluster-signing-cert-file="+file("signer.crt", l.authority.certificatePEM),
		"--cluster-signing-key-file="+file("signer.key", l.authority.keyPEM))
	l.startController("kube-scheduler")
}

func (l *Lab) startController(name string, flags ...string) {
	flags = append(flags, "--kubeconfig="+l.Server.Kubeconfig, "--leader-elect=false", "--secure-port=0")
	cmd := exec.CommandContext(l.life, filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), name), flags...)
	log := l.createLog(name)
	cmd.Stdout, cmd.Stderr = log, log
	h.Must(l.owner, cmd.Start())
	h.Must(l.owner, log.Close())
	l.background.Go(func() {
		if err := cmd.Wait(); l.life.Err() == nil {
			l.owner.Errorf("%s ended: %v", name, err)
		}
	})
}

// spareMultusWebhook keeps the API server from calling the admission controller, which is not run.
// It sets a field that neither operator does, so neither puts it back.
func (l *Lab) spareMultusWebhook() error {
	var registration admissionv1.ValidatingWebhookConfiguration
	if err := l.Client.Get(l.life, client.ObjectKey{Name: "multus.openshift.io"}, &registration); err != nil {
		return client.IgnoreNotFound(err)
	}
	selector := registration.Webhooks[0].ObjectSelector
	if len(selector.MatchLabels) > 0 {
		return nil
	}
	*selector = metav1.LabelSelector{MatchLabels: map[string]string{"lab": "matches-nothing"}}
	return l.Client.Update(l.life, &registration)
}
