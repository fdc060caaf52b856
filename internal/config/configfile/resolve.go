package configfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
)

// Resolved returns the file with its JSON Patches made into the merge patches that do the same to these specs, either of
// which may be nil. Unlike an "add", those can be applied twice. An operation that fails is among the result's Faults.
// With nothing to apply the operations to, the file is returned as it is.
func (f *File) Resolved(operator *operv1.NetworkSpec, cluster *configv1.NetworkSpec) *File {
	hasBase := operator != nil || cluster != nil || f.shared().complete()
	if len(f.operations) == 0 || !hasBase {
		return f
	}
	b := builder{report: report{faults: slices.Clone(f.Faults)}, file: *f}
	b.file.operations = nil
	switch {
	case f.Operator.Whole:
		operator = &operv1.NetworkSpec{}
	case operator == nil:
		operator = config.Merge(cluster, nil)
		operator.ManagementState = ""
	}
	if err := b.resolve(f.operations, operator, cmp.Or(cluster, config.WithPools(nil, operator))); err != nil {
		b.refuse("", nowhere, "the JSON Patch cannot be applied: %v", err)
	}
	b.file.Faults = b.faults
	return &b.file
}

func (b *builder) resolve(operations []operation, operator *operv1.NetworkSpec, cluster *configv1.NetworkSpec) error {
	// The operations act on what the other documents leave.
	newOperator, newCluster, err := b.file.onto(operator, cluster)
	if err != nil {
		return err
	}
	document, err := bothSpecs(newOperator, newCluster)
	if err != nil {
		return err
	}
	from := &source{}
	for _, op := range operations {
		field := op.fieldIn(document)
		if document, err = op.apply(document); err != nil {
			b.refuse(op.field, op.line, "%s", op.explain(err))
			return nil
		}
		from.edits = append(from.edits, edit{field, op.line})
	}
	if newOperator, newCluster, err = splitSpecs(document, newCluster.NetworkType); err != nil {
		return err
	}
	operatorPatch, err1 := difference(operator, newOperator)
	clusterPatch, err2 := difference(cluster, newCluster)
	if err := cmp.Or(err1, err2); err != nil {
		return err
	}
	b.file.Operator = replacing(b.file.Operator, b.newPart(operatorPatch, sharedOfOperator(operatorPatch), from))
	if b.file.Cluster != nil || len(clusterPatch) > 0 {
		b.file.Cluster = replacing(b.file.Cluster, b.newPart(clusterPatch, sharedOfCluster(clusterPatch), from))
	}
	return nil
}

// replacing gives a part what it inherits from the one that it replaces, which may be nil.
func replacing(old, part *Part) *Part {
	if old != nil {
		part.Whole, part.sources = old.Whole, append(part.sources, old.sources...)
	}
	return part
}

// bothSpecs returns one object whose spec has the keys of both. They agree in those that they share.
func bothSpecs(operator *operv1.NetworkSpec, cluster *configv1.NetworkSpec) ([]byte, error) {
	spec := map[string]json.RawMessage{}
	for _, each := range []any{cluster, operator} {
		data, err := json.Marshal(each)
		if err == nil {
			err = json.Unmarshal(data, &spec)
		}
		if err != nil {
			return nil, err
		}
	}
	return json.Marshal(patch{"spec": spec})
}

// splitSpecs undoes bothSpecs. Each object has its own key for the plugin, and the one that no longer says oldType wins.
func splitSpecs(document []byte, oldType string) (*operv1.NetworkSpec, *configv1.NetworkSpec, error) {
	var operator operv1.Network
	var cluster configv1.Network
	if err := cmp.Or(json.Unmarshal(document, &operator), json.Unmarshal(document, &cluster)); err != nil {
		return nil, nil, err
	}
	if named := cluster.Spec.NetworkType; named != oldType && named != "" {
		operator.Spec.DefaultNetwork.Type = operv1.NetworkType(named)
	}
	return &operator.Spec, config.WithPools(&cluster.Spec, &operator.Spec), nil
}

func difference[Spec any](from, to *Spec) (patch, error) {
	diff := patch{}
	data, err := specdiff.Patch(from, to)
	if err != nil || data == nil {
		return diff, err
	}
	return diff, json.Unmarshal(data, &diff)
}

var errTooLarge = fmt.Errorf("the result is larger than the limit of %d MiB", MaxFileSize>>20)

// apply is lenient about keys that are absent, since the Go types leave out some that the
// API server stores, such as routingViaHost: false. It is strict about the entries of lists.
func (op operation) apply(document []byte) ([]byte, error) {
	options := jsonpatch.NewApplyOptions()
	options.SupportNegativeIndices = false
	options.EnsurePathExistsOnAdd = !op.inList
	options.AllowMissingPathOnRemove = !op.inList && !op.isEntry
	if op.Op == "replace" && !op.isEntry {
		op.Op = "add"
	}
	data, err := json.Marshal([]operation{op})
	if err != nil {
		return nil, err
	}
	decoded, err := jsonpatch.DecodePatch(data)
	if err != nil {
		return nil, err
	}
	if document, err = decoded.ApplyWithOptions(document, options); len(document) > MaxFileSize {
		return nil, errTooLarge
	}
	return document, err
}

func (op operation) explain(err error) string {
	switch {
	case errors.Is(err, jsonpatch.ErrTestFailed):
		return "does not have the value that the JSON Patch tests for"
	case errors.Is(err, errTooLarge):
		return err.Error()
	}
	return fmt.Sprintf("cannot take the JSON Patch's %s, since the configuration has no such entry or key; entries count from 0", op.Op)
}

// fieldIn gives an entry that is to be appended the number that it will have.
func (op operation) fieldIn(document []byte) string {
	list, appends := strings.CutSuffix(op.field, "[-]")
	if !appends {
		return op.field
	}
	length := 0
	if documents, err := parse(document); err == nil {
		length = len(documents[0].at(list).list())
	}
	return list + "[" + strconv.Itoa(length) + "]"
}
