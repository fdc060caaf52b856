package configfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
)

// ReadApplied reads a cluster's applied configuration: the bare spec, a dump of
// ConfigMap applied-cluster, or a dump of the operator config. Of a file with
// both it takes the ConfigMap. Unknown keys are dropped, since another release
// may have written them.
func ReadApplied(r io.Reader) (*operv1.NetworkSpec, error) {
	data, err := ReadBounded(r)
	if err != nil {
		return nil, err
	}
	return parseApplied(data)
}

func parseApplied(data []byte) (*operv1.NetworkSpec, error) {
	documents, err := parse(data)
	if err != nil {
		return nil, err
	}
	var r report
	var records, specs []*value
	for _, document := range documents {
		switch found := recognise(document); {
		case isAppliedRecord(document):
			records = append(records, document)
		case found == operatorForm, found == patchForm:
			specs = append(specs, document)
		case found == bareSpecForm:
			specs = append(specs, underSpec(document))
		}
	}
	switch {
	case len(records) > 1:
		r.refuseSecond("ConfigMap "+names.AppliedConfigMap, records[0], records[1])
	case len(records) == 1:
		return recordedSpec(records[0])
	case len(specs) > 1:
		r.refuseSecond("operator config", specs[0], specs[1])
	case len(specs) == 1:
		return r.appliedSpec(specs[0])
	default:
		r.refuse("", nowhere,
			"the file holds no applied configuration; give the spec, a dump of ConfigMap %s, or a dump of the operator config (%s)",
			names.AppliedConfigMap, operatorVersion)
	}
	return nil, joinFaults(r.faults)
}

func isAppliedRecord(document *value) bool {
	return document.get("kind").string() == "ConfigMap" && document.get("metadata", "name").string() == names.AppliedConfigMap
}

// checkVersion refuses the dump of a record that a newer release wrote.
func checkVersion(dump *value) error {
	version := dump.get("metadata", "annotations", config.AppliedVersionAnnotation)
	if version == nil {
		return nil
	}
	if err := config.CheckAppliedVersion(fmt.Sprint(version.scalar)); err != nil {
		return fmt.Errorf("ConfigMap %s: %w", dump.get("metadata", "name").string(), err)
	}
	return nil
}

func recordedSpec(dump *value) (*operv1.NetworkSpec, error) {
	if err := checkVersion(dump); err != nil {
		return nil, err
	}
	text := dump.get("data", names.AppliedKey).string()
	if text == "" {
		return nil, fmt.Errorf("ConfigMap %s has no key %q, so nothing has been applied", names.AppliedConfigMap, names.AppliedKey)
	}
	documents, err := parse([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("data.%s: %w", names.AppliedKey, err)
	}
	if len(documents) != 1 {
		return nil, fmt.Errorf("data.%s holds %d objects; it should hold one spec", names.AppliedKey, len(documents))
	}
	spec, err := new(report).appliedSpec(underSpec(documents[0]))
	if err != nil {
		return nil, fmt.Errorf("data.%s: %w", names.AppliedKey, err)
	}
	return spec, nil
}

func (r *report) appliedSpec(document *value) (*operv1.NetworkSpec, error) {
	c := operatorChecker(r)
	c.tolerant = true
	data := r.encode(c.readObject(document))
	if err := joinFaults(r.faults); err != nil {
		return nil, err
	}
	spec := &operv1.NetworkSpec{}
	if err := json.Unmarshal(data, spec); err != nil {
		return nil, fmt.Errorf("decoding the applied configuration: %w", err)
	}
	if len(spec.ClusterNetwork) == 0 || len(spec.ServiceNetwork) == 0 {
		return nil, errors.New("the applied configuration lacks clusterNetwork or serviceNetwork; " +
			"give the whole spec, not a fragment")
	}
	return spec, nil
}
