package configfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"

	jsonpatch "github.com/evanphx/json-patch/v5"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
)

const (
	clusterField     = "spec.clusterNetwork"
	serviceField     = "spec.serviceNetwork"
	typeField        = "spec.defaultNetwork.type"
	networkTypeField = "spec.networkType" // typeField in the cluster config
	ovnField         = "spec.defaultNetwork.ovnKubernetesConfig"
	sdnField         = "spec.defaultNetwork.openshiftSDNConfig"
)

// patch is a JSON merge patch. No struct can tell a null from an absent key.
type patch = map[string]any

// shared holds the fields that both Network objects have and that a complete
// configuration needs, by their path in the operator config. A nil deletes.
type shared map[string]any

func sharedFields() []string { return []string{clusterField, serviceField, typeField} }

func (s shared) take(field string, from patch, key string) {
	if given, ok := from[key]; ok {
		s[field] = given
	}
}

func (s shared) put(field string, into patch, key string) {
	if given, ok := s[field]; ok {
		into[key] = given
	}
}

func sharedPools(spec patch) shared {
	s := shared{}
	s.take(clusterField, spec, "clusterNetwork")
	s.take(serviceField, spec, "serviceNetwork")
	return s
}

func sharedOfCluster(spec patch) shared {
	s := sharedPools(spec)
	s.take(typeField, spec, "networkType")
	return s
}

func sharedOfOperator(spec patch) shared {
	s := sharedPools(spec)
	if block, ok := spec["defaultNetwork"].(patch); ok {
		s.take(typeField, block, "type")
	} else {
		s.take(typeField, spec, "defaultNetwork") // a null deletes the type too
	}
	return s
}

func (s shared) patches() (operator, cluster patch) {
	operator, block := patch{}, patch{}
	s.put(clusterField, operator, "clusterNetwork")
	s.put(serviceField, operator, "serviceNetwork")
	cluster = maps.Clone(operator)
	s.put(typeField, cluster, "networkType")
	s.put(typeField, block, "type")
	operator["defaultNetwork"] = block
	return operator, cluster
}

func (s shared) missing() (fields []string) {
	for _, field := range sharedFields() {
		if s[field] == nil {
			fields = append(fields, field)
		}
	}
	return fields
}

func (s shared) complete() bool { return len(s.missing()) == 0 }

// shared returns what the file gives; the cluster config wins.
func (f *File) shared() shared {
	s := shared{}
	for _, part := range []*Part{f.Operator, f.Cluster} {
		if part != nil {
			maps.Copy(s, part.shared)
		}
	}
	return s
}

func (b *builder) warnOfDisagreement() {
	operator, cluster := b.file.Operator, b.file.Cluster
	if operator == nil || cluster == nil {
		return
	}
	for _, field := range sharedFields() {
		loser := operator.shared[field]
		winner, given := cluster.shared[field]
		if loser != nil && given && !bytes.Equal(b.encode(patch{field: loser}), b.encode(patch{field: winner})) {
			owner := sourceAmong(cluster.sources, field)
			b.warn(field, sourceAmong(operator.sources, field).lineOf(field),
				"differs from %s on %s, which wins because the cluster config owns this field", owner.ownPath(field), owner.lineOf(field))
		}
	}
}

// Onto returns copies of the two specs with the file merged onto them as a JSON
// merge patch. Pools and a type, wherever the file gives them, land in both. A
// nil spec starts from the other's pools and type; neither result is nil. Onto
// refuses a file that has Faults, and checks no rules.
func (f *File) Onto(
	operator *operv1.NetworkSpec, cluster *configv1.NetworkSpec,
) (*operv1.NetworkSpec, *configv1.NetworkSpec, error) {
	f = f.Resolved(operator, cluster)
	if err := f.Err(); err != nil {
		return nil, nil, err
	}
	return f.onto(operator, cluster)
}

func (f *File) onto(
	operator *operv1.NetworkSpec, cluster *configv1.NetworkSpec,
) (*operv1.NetworkSpec, *configv1.NetworkSpec, error) {
	if operator == nil {
		operator = config.Merge(cluster, nil)
		operator.ManagementState = ""
	}
	if cluster == nil {
		cluster = config.WithPools(nil, operator)
	}
	forOperator, forCluster := f.shared().patches()
	operator, err := merged(operator, f.Operator, forOperator)
	if err != nil {
		return nil, nil, fmt.Errorf("merging onto the operator config: %w", err)
	}
	cluster, err = merged(cluster, f.Cluster, forCluster)
	if err != nil {
		return nil, nil, fmt.Errorf("merging onto the cluster config: %w", err)
	}
	return operator, cluster, nil
}

// merged applies part, which may be nil, and then last.
func merged[Spec any](base *Spec, part *Part, last patch) (*Spec, error) {
	data, err := json.Marshal(base)
	if err != nil {
		return nil, err
	}
	if part != nil {
		if data, err = jsonpatch.MergePatch(data, part.Patch); err != nil {
			return nil, err
		}
	}
	lastData, err := json.Marshal(last)
	if err != nil {
		return nil, err
	}
	if data, err = jsonpatch.MergePatch(data, lastData); err != nil {
		return nil, err
	}
	out := new(Spec)
	return out, json.Unmarshal(data, out)
}
