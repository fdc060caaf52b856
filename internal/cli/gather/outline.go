package gather

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cnoctl/cnoctl/internal/names"
)

const desiredConfig = machineGroup + "/desiredConfig"

// renderedName matches the name of a rendered MachineConfig, and finds its pool.
var renderedName = regexp.MustCompile(`^rendered-(.+)-[0-9a-f]{32}$`)

// Outline is what a sandbox needs to imitate a cluster. Its objects are redacted like those that are saved.
type Outline struct {
	Version        configv1.ClusterVersion
	Infrastructure configv1.Infrastructure
	Config         configv1.Network
	Operator       operv1.Network
	Nodes          []corev1.Node
	// Pools is empty on a hosted cluster.
	Pools   []mcfgv1.MachineConfigPool
	Budgets []policyv1.PodDisruptionBudget
	// These three are nil if they were not found.
	ClusterOperator *configv1.ClusterOperator
	Applied         *operv1.NetworkSpec
	HostMTU         *corev1.ConfigMap
	// Gaps says what the origin lacks, or may lack.
	Gaps []string
}

// Hosted reports whether the control plane is external, and there is no MCO.
func (o *Outline) Hosted() bool {
	return o.Infrastructure.Status.ControlPlaneTopology == configv1.ExternalTopologyMode
}

// origin is a folder or a live cluster.
type origin interface {
	// find returns a source's objects, redacted. What does not exist is no error.
	find(ctx context.Context, s source) ([]found, error)
	// place names where an object was looked for, or with no name, all of a source.
	place(s source, name string) string
}

// found is an object, and the place that it came from.
type found struct {
	unstructured.Unstructured
	place string
}

// outliner reads an origin. After its first error it reads nothing more.
type outliner struct {
	ctx  context.Context
	from origin
	err  error
}

// all decodes a source's objects. Each must have the field last, which a file that was cut short lacks.
func all[T any](r *outliner, s source, last ...string) (objects []T) {
	if r.err != nil {
		return nil
	}
	var items []found
	items, r.err = r.from.find(r.ctx, s)
	for _, item := range items {
		var object T
		if err := item.decode(&object, last); err != nil {
			r.err = fmt.Errorf("%s is damaged: %s %s: %w", item.place, s.kind.Kind, item.GetName(), err)
			return nil
		}
		objects = append(objects, object)
	}
	return objects
}

func (f found) decode(into any, last []string) error {
	if value, _, _ := unstructured.NestedFieldNoCopy(f.Object, last...); value == nil {
		return fmt.Errorf("it has no %s", strings.Join(last, "."))
	}
	text, err := json.Marshal(f.Object)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

func optional[T any](r *outliner, s source, name string, last ...string) *T {
	if objects := all[T](r, s.in(s.namespace, name), last...); len(objects) > 0 {
		return &objects[0]
	}
	return nil
}

func required[T any](r *outliner, s source, name string, last ...string) (object T) {
	if found := optional[T](r, s, name, last...); found != nil {
		return *found
	}
	r.lacks(s, name, s.kind.Kind+" "+name)
	return object
}

func (r *outliner) lacks(s source, name, what string) {
	if r.err == nil {
		r.err = fmt.Errorf("a copy needs %s, and found nothing at %s", what, r.from.place(s, name))
	}
}

func readOutline(ctx context.Context, from origin) (*Outline, error) {
	r := &outliner{ctx: ctx, from: from}
	own := configMaps().in(names.Namespace)
	o := &Outline{
		Version:         required[configv1.ClusterVersion](r, clusterVersions(), "version", "status", "desired", "version"),
		Infrastructure:  required[configv1.Infrastructure](r, infrastructures(), names.Singleton, "status", "platformStatus", "type"),
		Config:          required[configv1.Network](r, clusterConfigs(), names.Singleton, "spec", "serviceNetwork"),
		Operator:        required[operv1.Network](r, operatorConfigs(), names.Singleton, "spec", "serviceNetwork"),
		Nodes:           all[corev1.Node](r, nodes(), "status"),
		Budgets:         all[policyv1.PodDisruptionBudget](r, budgets(), "status"),
		ClusterOperator: optional[configv1.ClusterOperator](r, clusterOperators(), names.ClusterOperator, "metadata"),
		HostMTU:         optional[corev1.ConfigMap](r, own, names.HostMTUConfigMap, "metadata"),
	}
	o.Applied = r.applied(own)
	if len(o.Nodes) == 0 {
		r.lacks(nodes(), "", "the nodes")
	}
	if !o.Hosted() {
		o.Pools = all[mcfgv1.MachineConfigPool](r, pools(), "status")
		r.checkMachines(o)
	}
	return o, r.err
}

func (r *outliner) applied(own source) (spec *operv1.NetworkSpec) {
	record := optional[corev1.ConfigMap](r, own, names.AppliedConfigMap, "metadata")
	if record == nil || record.Data[names.AppliedKey] == "" {
		return nil
	}
	if err := json.Unmarshal([]byte(record.Data[names.AppliedKey]), &spec); err != nil {
		r.err = fmt.Errorf("%s is damaged: %w", r.from.place(own, names.AppliedConfigMap), err)
	}
	return spec
}

// checkMachines holds the pools and the nodes against each other, which shows if some of either are missing.
func (r *outliner) checkMachines(o *Outline) {
	wanted, counted := []string{"master", "worker"}, 0
	for _, node := range o.Nodes {
		if match := renderedName.FindStringSubmatch(node.Annotations[desiredConfig]); match != nil && !slices.Contains(wanted, match[1]) {
			wanted = append(wanted, match[1])
		}
	}
	for _, pool := range o.Pools {
		wanted = slices.DeleteFunc(wanted, func(name string) bool { return name == pool.Name })
		counted += int(pool.Status.MachineCount)
	}
	for _, name := range wanted {
		if name == "master" || name == "worker" {
			r.lacks(pools(), name, "MachineConfigPool "+name)
		}
		// These can also come of a pool or a node that was being deleted.
		o.Gaps = append(o.Gaps, fmt.Sprintf("pool %s, which a node names but which was not found at %s", name, r.from.place(pools(), name)))
	}
	if counted > len(o.Nodes) {
		o.Gaps = append(o.Gaps, fmt.Sprintf("some nodes: the pools count %d, but %s has %d", counted, r.from.place(nodes(), ""), len(o.Nodes)))
	}
}
