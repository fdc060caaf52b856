package plugincheck

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/cnoctl/cnoctl/internal/config/configfile"
	"github.com/cnoctl/cnoctl/internal/names"
)

type manifest struct {
	configfile.Document
	path string
}

func (m manifest) problem(broken bool, format string, args ...any) FileProblem {
	return FileProblem{m.path, m.Line(), broken, fmt.Sprintf(format, args...)}
}

func (f folder) add(m manifest) {
	version, kind, name := m.Text("apiVersion"), m.Text("kind"), m.Text("metadata", "name")
	group, _, _ := strings.Cut(version, "/")
	switch {
	case m.Text("networkConfig", "networkPluginName") != "", m.Text("os_sdn_network_plugin_name") != "":
		f.legacy = append(f.legacy, m.problem(false, "").Place())
		return
	case kind == "" && (!strings.Contains(version, "/") || name == ""), group == "kustomize.config.k8s.io":
		f.note(m.problem(false, "skipped %s, which is not a Kubernetes manifest", m))
		return
	case kind == "", version == "", name == "" && m.Text("metadata", "generateName") == "":
		f.note(m.problem(true, "skipped %s: a manifest needs apiVersion, kind and metadata.name", m))
		return
	}
	if fault := headerFault(version, kind); fault != "" {
		f.note(m.problem(true, "skipped %s: %s", m, fault))
		return
	}
	id := strings.Join([]string{group, kind, m.Text("metadata", "namespace"), name}, "/")
	if first := f.seen[id]; first != "" && name != "" {
		f.note(m.problem(false, "skipped %s %q, which is already given at %s", kind, name, first))
		return
	}
	f.seen[id] = m.problem(false, "").Place()
	f.keep(m, version, kind, name)
}

const apps, rbac = "apps/v1", "rbac.authorization.k8s.io/v1"

var headerForm = regexp.MustCompile(`^([a-z0-9.-]+/)?[a-z][a-z0-9-]* [A-Z][A-Za-z0-9]*$`)

// headerFault catches the slips that would otherwise make an object pass for some other project's.
func headerFault(version, kind string) string {
	gvk := schema.FromAPIVersionAndKind(version, kind)
	builtIn := scheme.Scheme.IsGroupRegistered(gvk.Group) || !strings.Contains(gvk.Group, ".")
	current := map[string]string{"Deployment": apps, "DaemonSet": apps, "ClusterRole": rbac, "ClusterRoleBinding": rbac}[kind]
	switch {
	case builtIn && current != "" && version != current:
		return "use apiVersion " + current
	case !headerForm.MatchString(version + " " + kind), (version == apps || version == rbac) && !scheme.Scheme.Recognizes(gvk):
		return "no cluster serves that; check the spelling and the case"
	}
	return ""
}

// keep decodes the kinds that a check reads.
func (f folder) keep(m manifest, version, kind, name string) {
	namespace := m.Text("metadata", "namespace")
	vendors := len(f.options.Namespaces) == 0 || namespace == "" || slices.Contains(f.options.Namespaces, namespace)
	switch is := func(v, k string) bool { return version == v && kind == k }; {
	case is(apps, "Deployment") && vendors:
		f.deployments = appendDecoded(f, m, f.deployments, false)
	case is(apps, "DaemonSet") && vendors:
		f.daemonSets = appendDecoded(f, m, f.daemonSets, false)
	case is(rbac, "ClusterRole"):
		f.roles = appendDecoded(f, m, f.roles, false)
	case is(rbac, "ClusterRoleBinding"):
		f.bindings = appendDecoded(f, m, f.bindings, false)
	case is(olmGroup+"/v1alpha1", csvKind):
		f.csvs = appendDecoded(f, m, f.csvs, true)
	case is(configv1.GroupVersion.String(), "Network") && name == names.Singleton:
		f.config = &appendDecoded[configv1.Network](f, m, nil, false)[0]
	case is(operv1.GroupVersion.String(), "Network") && name == names.Singleton:
		f.operator = &appendDecoded[operv1.Network](f, m, nil, false)[0]
	}
}

// appendDecoded keeps what fits of an object with flaws, so that its checks still run.
func appendDecoded[T any](f folder, m manifest, list []T, partial bool) []T {
	var object T
	for _, flaw := range m.Decode(&object, partial) {
		f.note(FileProblem{m.path, flaw.Line, true, flaw.Message})
	}
	return append(list, object)
}
