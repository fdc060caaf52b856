package commit

import (
	"bytes"
	"encoding/json"

	jsonpatch "github.com/evanphx/json-patch/v5"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
)

// networksAfter returns the patches of the two Network objects. The pools and the type are
// in both: the operator copies them from the cluster config, and would fight a sync over them.
func networksAfter(w *store.Workflow, direct Direct) (objects Objects, err error) {
	ofCluster, ofOperator := []json.RawMessage{direct.ClusterConfig}, []json.RawMessage{direct.OperatorConfig}
	for _, outdated := range outdatedSpecs(w) {
		pools, err := specdiff.Patch(config.WithPools(nil, outdated), config.WithPools(nil, w.Plan.Goal()))
		if err != nil {
			return nil, err
		}
		fields, err := specdiff.MinimalPatch(outdated, w.Plan.Goal(), config.Equivalent)
		if err != nil {
			return nil, err
		}
		ofCluster, ofOperator = append(ofCluster, pools), append(ofOperator, fields)
	}
	// The edit comes last, since it is in the user's own spelling. It also takes out a value that was never accepted.
	edit, err := withoutEmptyBlocks(w.Plan.Edit)
	if err != nil {
		return nil, err
	}
	ofOperator = append(ofOperator, edit)

	if objects, err = objects.withNetwork(configv1.GroupVersion.String(), ofCluster); err != nil {
		return nil, err
	}
	return objects.withNetwork(operv1.GroupVersion.String(), ofOperator)
}

// outdatedSpecs are those that Git may still hold: the one from before the workflow, and the goal that an abort gave up.
func outdatedSpecs(w *store.Workflow) (specs []*operv1.NetworkSpec) {
	if w.Plan.Goal() == nil {
		return nil
	}
	before := w.Plan.From
	if w.Aborting() && w.Abort.Plan.From != nil {
		before = w.Abort.Plan.From
	}
	for _, spec := range []*operv1.NetworkSpec{before, w.Plan.Undoes} {
		if spec != nil {
			specs = append(specs, asWritten(spec))
		}
	}
	return specs
}

// asWritten gives a spec in mid-migration its old MTU back. The record has the new one from the first step on.
func asWritten(applied *operv1.NetworkSpec) *operv1.NetworkSpec {
	migration := config.MTUMigration(applied)
	if migration == nil || migration.Network == nil || migration.Network.From == nil {
		return applied
	}
	written := applied.DeepCopy()
	config.SetPodMTU(written, *migration.Network.From)
	return written
}

// withoutEmptyBlocks drops the blocks that only the Go types spell out, and that the API of an older release
// does not have. One that means something is also a difference between the specs. Nil stands for nothing left.
func withoutEmptyBlocks(patch json.RawMessage) (json.RawMessage, error) {
	if !bytes.HasPrefix(patch, []byte("{")) {
		return patch, nil
	}
	var fields map[string]json.RawMessage
	err := json.Unmarshal(patch, &fields)
	if err != nil {
		return nil, err
	}
	for key, value := range fields {
		if fields[key], err = withoutEmptyBlocks(value); err != nil {
			return nil, err
		}
		if fields[key] == nil {
			delete(fields, key)
		}
	}
	if len(fields) == 0 {
		return nil, nil
	}
	return json.Marshal(fields)
}

// withNetwork adds a Network object, unless the patches of its spec come to nothing. A later patch wins.
func (objects Objects) withNetwork(apiVersion string, patches []json.RawMessage) (_ Objects, err error) {
	const nothing = "{}"
	spec := json.RawMessage(nothing)
	for _, patch := range patches {
		if len(patch) == 0 {
			continue
		}
		if spec, err = jsonpatch.MergeMergePatches(spec, patch); err != nil {
			return nil, err
		}
	}
	if string(spec) == nothing {
		return objects, nil
	}
	object, err := manifest{APIVersion: apiVersion, Kind: "Network", Metadata: metadata{Name: names.Singleton}, Spec: spec}.to(Merge)
	return append(objects, object), err
}
