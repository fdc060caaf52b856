package configfile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"

	operv1 "github.com/openshift/api/operator/v1"

	addons "github.com/cnoctl/cnoctl/internal/addons/api"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
)

// Applied is what a cluster runs. Either part may be nil.
type Applied struct {
	Network *operv1.NetworkSpec
	Addons  *addons.Spec
	// MACRange is the last one that KubeMacPool had, if that is known.
	MACRange addons.KubeMacPool
}

// HasNetwork reports whether the file says anything about the cluster network.
func (f *File) HasNetwork() bool { return f.Operator != nil || f.Cluster != nil }

// AddonsSpec decodes Addons, which must be set.
func (f *File) AddonsSpec() (*addons.Spec, error) {
	spec := &addons.Spec{}
	return spec, json.Unmarshal(f.Addons, spec)
}

// judgeAddons takes the operator config, or nil if it is not known.
func (f *File) judgeAddons(applied Applied, network *operv1.NetworkSpec) config.Result {
	if f.addons == nil {
		return config.Result{Verdict: config.OK}
	}
	spec, err := f.AddonsSpec()
	if err != nil {
		return config.Result{Verdict: config.Invalid, Errors: []config.Fault{{Field: "spec", Message: err.Error()}}}
	}
	result := addons.Judge(spec, applied.Addons, network)
	if result.Verdict == config.OK {
		result.Warnings = append(result.Warnings, addons.RangeWarning(&applied.MACRange, spec.KubeMacPool)...)
	}
	inFile := func(string) *source { return f.addons }
	result.Errors, result.Warnings = locateAll(result.Errors, inFile), locateAll(result.Warnings, inFile)
	return result
}

// ReadApplied reads what the file is to be judged against. That is as for the function
// ReadApplied, and for add-ons a NetworkAddonsConfig, its bare spec, or a dump of their record.
func (f *File) ReadApplied(r io.Reader) (applied Applied, err error) {
	data, err := ReadBounded(r)
	if err != nil {
		return applied, err
	}
	if f.Addons != nil {
		if applied, err = parseAppliedAddons(data); err != nil {
			return applied, err
		}
	}
	applied.Network, err = parseApplied(data)
	onlyAddonsNeeded := applied.Addons != nil && !f.HasNetwork()
	if onlyAddonsNeeded {
		return applied, nil
	}
	return applied, err
}

// parseAppliedAddons takes the record before the object, since only that has the defaults.
func parseAppliedAddons(data []byte) (applied Applied, err error) {
	documents, err := parse(data)
	if err != nil {
		return applied, err
	}
	for _, document := range documents {
		if document.get("kind").string() == "ConfigMap" && document.get("metadata", "name").string() == names.AddonsRecord {
			return recordedAddons(document)
		}
	}
	for _, document := range documents {
		headerless := !document.hasAny("apiVersion", "kind")
		if headerless && !document.hasAny("spec") {
			document = underSpec(document)
		}
		bareSpec := headerless &&
			document.get("spec").hasAny("multus", "linuxBridge", "ovs", "kubeMacPool", "nmstate", "imagePullPolicy")
		if recognise(document) != addonsForm && !bareSpec {
			continue
		}
		var r report
		c := newChecker[object[addons.Spec]](&r)
		c.tolerant = true
		text := r.encode(c.readObject(document))
		if err := cmp.Or(joinFaults(r.faults), json.Unmarshal(text, &applied.Addons)); err != nil {
			return applied, err
		}
		applied.MACRange = *cmp.Or(applied.Addons.KubeMacPool, &addons.KubeMacPool{})
		break
	}
	return applied, nil
}

func recordedAddons(dump *value) (Applied, error) {
	if err := checkVersion(dump); err != nil {
		return Applied{}, err
	}
	var state struct {
		Spec     addons.Spec        `json:"spec"`
		MACRange addons.KubeMacPool `json:"macRange"`
	}
	if err := json.Unmarshal([]byte(dump.get("data", names.AppliedKey).string()), &state); err != nil {
		return Applied{}, fmt.Errorf("data.%s of ConfigMap %s: %w", names.AppliedKey, names.AddonsRecord, err)
	}
	return Applied{Addons: &state.Spec, MACRange: state.MACRange}, nil
}
