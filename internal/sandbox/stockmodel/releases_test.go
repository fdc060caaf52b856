package stockmodel_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/release"
)

const dualStack = `{"serviceNetwork":["172.30.0.0/16","fd02::/112"],
	"clusterNetwork":[{"cidr":"10.128.0.0/14","hostPrefix":23},{"cidr":"fd01::/48","hostPrefix":64}]}`

func onRelease(version string) sandbox.Options {
	opts := withoutTimers()
	opts.Version = version
	return opts
}

func TestEveryReleaseInstallsAndReportsItself(t *testing.T) {
	for minor := release.Oldest; minor <= release.Newest; minor++ {
		name := fmt.Sprintf("4.%d", minor)
		t.Run(name, func(t *testing.T) {
			w := installed(t, onRelease(name))
			for _, got := range []string{
				w.config().Status.Version, get[configv1.ClusterVersion](w, "", "version").Status.Desired.Version,
				get[configv1.ClusterOperator](w, "", "network").Status.Versions[0].Version,
				get[configv1.ClusterOperator](w, "", "machine-config").Status.Versions[0].Version,
			} {
				w.expect(got == name+".0", "a version is %q", got)
			}
			err := w.Client.Status().Update(w.ctx, w.config())
			w.expect(apierrors.IsNotFound(err) == (minor < 18), "a write to the status subresource: %v", err)

			passes := w.StockPasses()
			w.patch(w.config(), `{"status":{"readyReplicas":1}}`)
			w.run(onePass)
			w.expect(w.StockPasses() == passes, "a change of the status started a pass")
		})
	}
}

func TestAFieldOfALaterReleaseIsPrunedOrRefused(t *testing.T) {
	w := installed(t, onRelease("4.13"))
	patch := client.RawPatch(types.MergePatchType, []byte(`{"spec":`+ovn(`{"ipv4":{"internalJoinSubnet":"100.70.0.0/16"}}`)+`}`))
	err := w.Client.Patch(w.ctx, w.config(), patch, client.FieldValidation("Strict"))
	const refusal = `unknown field "spec.defaultNetwork.ovnKubernetesConfig.ipv4"`
	w.expect(apierrors.IsInvalid(err) && strings.Contains(err.Error(), refusal), "a strict patch: %v", err)
	must(t, w.Client.Patch(w.ctx, w.config(), patch))
	w.expect(w.config().Spec.DefaultNetwork.OVNKubernetesConfig.IPv4 == nil, "the field was stored")
}

func TestASubnetRestartsPodsOnlyWhereItIsInTheirTemplate(t *testing.T) {
	const (
		subnet     = "169.254.64.0/20"
		masquerade = `{"gatewayConfig":{"ipv4":{"internalMasqueradeSubnet":"` + subnet + `"}}}`
		join       = `{"v4InternalSubnet":"` + subnet + `"}`
	)
	for _, tc := range []struct {
		version, edit string
		rolls         bool
	}{
		{"4.16", masquerade, false}, {"4.17", masquerade, true}, {"4.13", join, false}, {"4.14", join, true},
	} {
		t.Run(tc.version, func(t *testing.T) {
			w := installed(t, onRelease(tc.version))
			w.edit(ovn(tc.edit))
			w.run(onePass)
			w.expectApplied(subnet, true)
			w.expect((w.node().Generation > 1) == tc.rolls, "ovnkube-node is at generation %d", w.node().Generation)
			config := get[corev1.ConfigMap](w, ovnNamespace, "ovnkube-config").Data["ovnkube.conf"]
			w.expect(strings.Contains(config, subnet) != tc.rolls, "ovnkube.conf is %s", config)
		})
	}
}

func TestWhatANodeMustDoToStartAPass(t *testing.T) {
	for version, want := range map[string]string{"4.13": "", "4.14": "labels annotations", "4.15": "labels"} {
		t.Run(version, func(t *testing.T) {
			w := installed(t, onRelease(version))
			var started []string
			for _, part := range []string{"labels", "annotations"} {
				passes := w.StockPasses()
				w.patch(get[corev1.Node](w, "", "worker-0"), `{"metadata":{"`+part+`":{"example.com/a":"b"}}}`)
				w.run(onePass)
				if w.StockPasses() > passes {
					started = append(started, part)
				}
			}
			w.expect(strings.Join(started, " ") == want, "passes started for %q", started)
		})
	}
}

func TestOlderReleasesRefuseMore(t *testing.T) {
	for _, tc := range []struct {
		version       string
		platform      configv1.PlatformType
		edit, refusal string
	}{
		{"4.11", configv1.VSpherePlatformType, dualStack, "DualStack deployments are allowed only"},
		{"4.13", configv1.OpenStackPlatformType, dualStack, "not one of the supported platforms"},
		{"4.12", "", `{"clusterNetwork":[{"cidr":"10.128.0.0/13","hostPrefix":23}]}`, "unsupported change to ClusterNetwork"},
		{"4.17", "", `{"networkType":"OpenShiftSDN"}`, "unsupported network type"},
	} {
		t.Run(tc.version, func(t *testing.T) {
			opts := onRelease(tc.version)
			opts.Platform = tc.platform
			w := installed(t, opts)
			w.editCluster(tc.edit)
			w.run(time.Second)
			w.expectCondition("Degraded", tc.refusal)
		})
	}
}

func TestAStackChangeReachesOVNKubeMasterFirst(t *testing.T) {
	const family = "networkoperator.openshift.io/ip-family-mode"
	w := installed(t, onRelease("4.13"))
	w.editCluster(dualStack)
	w.run(3 * onePass)
	master := get[appsv1.DaemonSet](w, ovnNamespace, "ovnkube-master")
	w.expect(master.Annotations[family] == "dual-stack" && master.Status.NumberAvailable == 1, "ovnkube-master is %+v", master)
	w.expect(w.node().Annotations[family] == "single-stack", "the nodes did not wait")
	w.poke()
	w.run(onePass)
	w.expect(w.node().Annotations[family] == "dual-stack", "the nodes were not converted")
}

func TestAHostedClustersWorkloadsAreLabelledWithItsName(t *testing.T) {
	w := installed(t, sandbox.Options{Hosted: true})
	label := w.node().Labels["networkoperator.openshift.io/generates-operator-status"]
	w.expect(label == get[configv1.Infrastructure](w, "", "cluster").Status.InfrastructureName, "the label is %q", label)
}
