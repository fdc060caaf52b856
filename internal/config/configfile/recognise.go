package configfile

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"

	addons "github.com/cnoctl/cnoctl/internal/addons/api"
	"github.com/cnoctl/cnoctl/internal/config/networkchange"
)

const (
	networkKind     = "Network"
	operatorVersion = "operator.openshift.io/v1"
	clusterVersion  = "config.openshift.io/v1"
	addonsVersion   = addons.Group + "/v1"
	objectName      = "cluster"
)

// form is what a document is.
type form int

const (
	unrelatedForm form = iota
	operatorForm
	clusterForm
	addonsForm
	changeForm
	installForm
	patchForm    // of the operator config, under spec
	bareSpecForm // the same without spec
	clusterPatchForm
	jsonPatchForm  // RFC 6902
	preReleaseForm // the API from before OpenShift 4.1
)

// recognise goes by what was likely meant, so that a slip in the header is a
// fault and not a reason to skip the document.
func recognise(document *value) form {
	version, kind := document.get("apiVersion").string(), document.get("kind").string()
	group, _, _ := strings.Cut(version, "/")
	meantKind := nearest(kind, networkKinds)
	meantVersion := nearest(version, []string{operatorVersion, clusterVersion})
	switch {
	case slices.ContainsFunc(document.items, func(item *value) bool { return item.hasAny("op") }):
		return jsonPatchForm
	case group == "networkoperator.openshift.io":
		return preReleaseForm
	case meantKind == addons.Kind, kind == "" && group == addons.Group:
		return addonsForm
	case meantKind == networkchange.Kind, group == networkchange.Group:
		return changeForm
	case kind == "InstallConfig":
		return installForm
	case kind != "" && meantKind == "":
		return unrelatedForm
	case meantVersion == operatorVersion:
		return operatorForm
	case meantVersion == clusterVersion:
		return clusterForm
	case kind == "" && document.hasAny("networking", "baseDomain", "pullSecret", "sshKey", "controlPlane", "compute", "platform"):
		return installForm
	case strings.Contains(group, ".") && !strings.Contains(group, "openshift"):
		return unrelatedForm // another project's Network
	case !document.hasAny("apiVersion", "kind"):
		return recogniseHeaderless(document)
	case document.get("spec").hasAny("networkType") && !document.get("spec").hasAny("defaultNetwork"):
		return clusterForm
	}
	return operatorForm
}

func recogniseHeaderless(document *value) form {
	c := operatorChecker(nil)
	if spec := document.get("spec"); spec != nil {
		if fitsOnlyClusterConfig(spec) {
			return clusterPatchForm
		}
		return patchForm
	}
	specKeys := slices.Sorted(maps.Keys(c.fieldsOf(reflect.TypeFor[operv1.NetworkSpec]())))
	found := unrelatedForm
	// A spec has only so many keys, and each comparison is costly.
	for _, e := range document.entries[:min(len(document.entries), len(specKeys))] {
		switch nearest(e.key, []string{"spec", "networking"}) {
		case "spec":
			return patchForm
		case "networking":
			return installForm
		}
		if found == unrelatedForm && (nearest(e.key, specKeys) != "" || strings.HasPrefix(c.home("spec", e.key), "spec.")) {
			found = bareSpecForm
		}
	}
	return found
}

func fitsOnlyClusterConfig(spec *value) bool {
	operatorKeys := newChecker[ignored](nil).fieldsOf(reflect.TypeFor[operv1.NetworkSpec]())
	clusterKeys := newChecker[ignored](nil).fieldsOf(reflect.TypeFor[configv1.NetworkSpec]())
	ofOperator := func(e entry) bool { return operatorKeys[e.key] != nil && clusterKeys[e.key] == nil }
	ofCluster := func(e entry) bool { return clusterKeys[e.key] != nil && operatorKeys[e.key] == nil }
	return slices.ContainsFunc(spec.entries, ofCluster) && !slices.ContainsFunc(spec.entries, ofOperator)
}

// underSpec gives a bare spec the paths of a whole object.
func underSpec(spec *value) *value {
	return &value{kind: objectKind, line: spec.line, entries: []entry{{key: "spec", line: spec.line, value: spec}}}
}

// object is the form of a Kubernetes object. What the server fills in is ignored.
type object[Spec any] struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Metadata   metadata `json:"metadata"`
	Spec       Spec     `json:"spec"`
	Status     ignored  `json:"status"`
}

// metadata has its keys checked, since a spec indented under it would be lost.
type metadata struct {
	Name                       string  `json:"name"`
	GenerateName               ignored `json:"generateName"`
	Namespace                  ignored `json:"namespace"`
	ClusterName                ignored `json:"clusterName"`
	SelfLink                   ignored `json:"selfLink"`
	UID                        ignored `json:"uid"`
	ResourceVersion            ignored `json:"resourceVersion"`
	Generation                 ignored `json:"generation"`
	CreationTimestamp          ignored `json:"creationTimestamp"`
	DeletionTimestamp          ignored `json:"deletionTimestamp"`
	DeletionGracePeriodSeconds ignored `json:"deletionGracePeriodSeconds"`
	Labels                     ignored `json:"labels"`
	Annotations                ignored `json:"annotations"`
	OwnerReferences            ignored `json:"ownerReferences"`
	Finalizers                 ignored `json:"finalizers"`
	ManagedFields              ignored `json:"managedFields"`
}
