package render_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render"
)

const baseSpec = `{
"clusterNetwork": [{"cidr": "10.128.0.0/14", "hostPrefix": 23}],
"serviceNetwork": ["172.30.0.0/16"],
"defaultNetwork": {"type": "OVNKubernetes", "ovnKubernetesConfig": {"mtu": 1400, "genevePort": 6081}}}`

// ovn wraps YAML fields of ovnKubernetesConfig as a patch.
func ovn(fields string) string { return "defaultNetwork: {ovnKubernetesConfig: {" + fields + "}}" }

// specWith is the base spec after YAML merge patches.
func specWith(t *testing.T, patches ...string) *operv1.NetworkSpec {
	t.Helper()
	doc := []byte(baseSpec)
	for _, patch := range patches {
		if patch == "" {
			continue
		}
		asJSON, err := yaml.YAMLToJSON([]byte(patch))
		must(t, err)
		doc, err = jsonpatch.MergePatch(doc, asJSON)
		must(t, err)
	}
	spec := &operv1.NetworkSpec{}
	must(t, yaml.UnmarshalStrict(doc, spec))
	return spec
}

// everything sets every option that reaches an object.
func everything(t *testing.T) *operv1.NetworkSpec {
	t.Helper()
	return specWith(t, dualStack, migration("1400", "1354"), `useMultiNetworkPolicy: true`,
		`exportNetworkFlows: {netFlow: {collectors: ["192.0.2.1:2056"]}, sFlow: {collectors: ["192.0.2.2:6343"]}, ipfix: {collectors: ["192.0.2.3:4739"]}}`,
		ovn(`ipsecConfig: {mode: Full}, routeAdvertisements: Enabled, egressIPConfig: {reachabilityTotalTimeoutSeconds: 5},
  hybridOverlayConfig: {hybridClusterNetwork: [{cidr: 10.132.0.0/14, hostPrefix: 23}], hybridOverlayVXLANPort: 9898},
  ipv4: {internalJoinSubnet: 100.65.0.0/16, internalTransitSwitchSubnet: 100.89.0.0/16},
  ipv6: {internalJoinSubnet: "fd99::/64", internalTransitSwitchSubnet: "fd96::/64"}`))
}

const dualStack = `{serviceNetwork: [172.30.0.0/16, "fd02::/112"],
  clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}, {cidr: "fd01::/48", hostPrefix: 64}]}`

func migration(from, to string) string {
	return ovn("mtu: "+to) + "\nmigration: {mtu: {network: {from: " + from + ", to: " + to + "}, machine: {to: 1500}}}"
}

func facts(edits ...func(*render.Facts)) render.Facts {
	f := render.Facts{
		ReleaseVersion: "4.22.0", Images: render.ImagesFrom(testImage), Platform: configv1.NonePlatformType,
		APIServerHost: "api-int.example.test", APIServerPort: "6443", ControlPlaneReplicas: 3,
	}
	for _, edit := range edits {
		if edit != nil {
			edit(&f)
		}
	}
	return f
}

// testImage turns OVN_IMAGE into example.test/ovn:1.
func testImage(variable string) string {
	return "example.test/" + strings.ToLower(strings.TrimSuffix(variable, "_IMAGE")) + ":1"
}

func onAzure(f *render.Facts)    { f.Platform = configv1.AzurePlatformType }
func singleNode(f *render.Facts) { f.ControlPlaneReplicas = 1 }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type rendered []*unstructured.Unstructured

func objects(t *testing.T, spec *operv1.NetworkSpec, f render.Facts) rendered {
	t.Helper()
	all, err := render.Objects(spec, f)
	must(t, err)
	return all
}

func (r rendered) ofKind(kinds ...string) rendered {
	return slices.DeleteFunc(slices.Clone(r), func(o *unstructured.Unstructured) bool { return !slices.Contains(kinds, o.GetKind()) })
}

// ofOVN keeps the objects of OVN-Kubernetes, IPsec and node identity.
func (r rendered) ofOVN() rendered {
	ours := regexp.MustCompile(`ovn|ipsec|host-network|network-node-identity`)
	return slices.DeleteFunc(slices.Clone(r), func(o *unstructured.Unstructured) bool {
		return !ours.MatchString(o.GetNamespace() + "/" + o.GetName())
	})
}

func (r rendered) workloads() rendered { return r.ofKind("DaemonSet", "Deployment") }

func (r rendered) names() (all []string) {
	for _, o := range r {
		all = append(all, o.GetName())
	}
	return all
}

func (r rendered) named(t *testing.T, name string) *unstructured.Unstructured {
	t.Helper()
	i := slices.Index(r.names(), name)
	if i < 0 {
		t.Fatalf("no %s among %v", name, r.names())
	}
	return r[i]
}

func (r rendered) files(t *testing.T, configMap string) map[string]string {
	t.Helper()
	data, _, err := unstructured.NestedStringMap(r.ofKind("ConfigMap").named(t, configMap).Object, "data")
	must(t, err)
	return data
}

func (r rendered) conf(t *testing.T) string { return r.files(t, names.OVNConfig)[names.OVNConfigKey] }

func (r rendered) template(t *testing.T, workload string) (template corev1.PodTemplateSpec) {
	t.Helper()
	fields, _, err := unstructured.NestedMap(r.workloads().named(t, workload).Object, "spec", "template")
	must(t, err)
	must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &template))
	return template
}

// container finds a container in any workload, with the pod it belongs to.
func (r rendered) container(t *testing.T, name string) (corev1.Container, corev1.PodSpec) {
	t.Helper()
	for _, workload := range r.workloads().names() {
		pod := r.template(t, workload).Spec
		for _, c := range slices.Concat(pod.InitContainers, pod.Containers) {
			if c.Name == name {
				return c, pod
			}
		}
	}
	t.Fatalf("no container %s", name)
	return corev1.Container{}, corev1.PodSpec{}
}

func hasLine(text, line string) bool { return slices.Contains(strings.Split(text, "\n"), line) }
