package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/cli/gather"
	"github.com/cnoctl/cnoctl/internal/cli/rehearsal"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

// recordedReader returns a kubeconfig whose context prod is a user that RBAC lets read an outline and nothing else,
// and a function that lists all that this user has asked, but for discovery.
func recordedReader(t *testing.T, w *h.World) (kubeconfig string, requests func() string) {
	name := metav1.ObjectMeta{Name: "reader"}
	h.Must(t, w.Client.Create(t.Context(), &rbacv1.ClusterRole{ObjectMeta: name, Rules: []rbacv1.PolicyRule{
		{Verbs: []string{"list"}, APIGroups: []string{"*"}, Resources: []string{"nodes", "machineconfigpools", "poddisruptionbudgets"}},
		{Verbs: []string{"get"}, APIGroups: []string{"*"}, Resources: []string{"clusterversions", "clusteroperators", "infrastructures", "networks"}},
		{Verbs: []string{"get"}, APIGroups: []string{""}, Resources: []string{"configmaps"}, ResourceNames: []string{"applied-cluster", "mtu"}},
	}}))
	h.Must(t, w.Client.Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name.Name}, Subjects: []rbacv1.Subject{{Kind: "User", Name: name.Name}},
	}))
	upstream, err := suite.Server(t).ConfigFor(name.Name)
	h.Must(t, err)
	reader, err := client.New(upstream, client.Options{})
	h.Must(t, err)
	h.Poll(func() bool { return reader.List(t.Context(), &corev1.NodeList{}) == nil })

	target, err := url.Parse(upstream.Host)
	h.Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(upstream)
	h.Must(t, err)
	var log h.Buffer
	discovery := regexp.MustCompile(`^GET /(api(/v1)?|apis(/[^/]+){0,2}) 200$`)
	proxy.ModifyResponse = func(answer *http.Response) (err error) {
		if line := fmt.Sprint(answer.Request.Method, " ", answer.Request.URL.Path, " ", answer.StatusCode); !discovery.MatchString(line) {
			_, err = fmt.Fprintln(&log, line)
		}
		return err
	}
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)

	config, kubeconfig := clientcmdapi.NewConfig(), filepath.Join(t.TempDir(), "kubeconfig")
	config.Clusters["prod"], config.Contexts["prod"] = &clientcmdapi.Cluster{Server: server.URL}, &clientcmdapi.Context{Cluster: "prod"}
	h.Must(t, clientcmd.WriteToFile(*config, kubeconfig))
	return kubeconfig, func() string { return strings.TrimSpace(strings.Join(slices.Sorted(strings.Lines(log.String())), "")) }
}

func TestALiveClusterGivesTheCopyThatItsFolderDoesAndIsOnlyRead(t *testing.T) {
	w := suite.New(t, h.Options{Cluster: sandbox.Options{Masters: 1, Workers: 1, Pools: map[string]int{"gpu": 1}}})
	kubeconfig, requests := recordedReader(t, w)
	// A host flag is checked after the original has been read, and before a second API server would start.
	line := "sandbox --from-context prod --dir " + t.TempDir() + " --uplink gpu-0=eno1 --uplink infra=eno1 --kubeconfig " + kubeconfig
	h.Start(t, strings.NewReader(""), strings.Fields(line)...).Wait().Expect(2, `no pool or node named "infra"`)
	h.Equal(t, "the requests for objects, and their answers", requests(), `GET /api/v1/namespaces/openshift-network-operator/configmaps/applied-cluster 200
GET /api/v1/namespaces/openshift-network-operator/configmaps/mtu 200
GET /api/v1/nodes 200
GET /apis/config.openshift.io/v1/clusteroperators/network 200
GET /apis/config.openshift.io/v1/clusterversions/version 200
GET /apis/config.openshift.io/v1/infrastructures/cluster 200
GET /apis/config.openshift.io/v1/networks/cluster 200
GET /apis/machineconfiguration.openshift.io/v1/machineconfigpools 200
GET /apis/operator.openshift.io/v1/networks/cluster 200
GET /apis/policy/v1/poddisruptionbudgets 200`)

	folder := t.TempDir()
	w.Cnoctl("gather", "--dir", folder).Expect(0)
	copyOf := func(original *gather.Outline, err error) *rehearsal.Copy {
		h.Must(t, err)
		copied, err := rehearsal.CopyOf(original, sandbox.Options{})
		h.Must(t, err)
		return copied
	}
	live, saved := copyOf(gather.OutlineOfCluster(t.Context(), w.Client)), copyOf(gather.OutlineOfFolder(t.Context(), folder))
	h.Equal(t, "the copy", w.JSON(live), w.JSON(saved))
	h.Equal(t, "its operator", live.Operator, rehearsal.Native)
}
