package configfile

import (
	"encoding/json"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config/networkchange"
)

const (
	operatorEditField = "spec.edit.operatorConfig"
	clusterEditField  = "spec.edit.clusterConfig"
)

// changeSpec is the spec of a NetworkChange, with the types that its patches are checked against.
type changeSpec struct {
	networkchange.Spec `json:",inline"`
	Edit               struct {
		OperatorConfig operv1.NetworkSpec   `json:"operatorConfig"`
		ClusterConfig  configv1.NetworkSpec `json:"clusterConfig"`
	} `json:"edit"`
}

// addChange reads a NetworkChange. Its edit becomes the file's Operator and Cluster, as fragments.
func (b *builder) addChange(document *value) {
	b.file.ObjectWarnings = objectWarnings(document)
	document = withRemovals(document)
	c := newChecker[object[changeSpec]](&b.report)
	spec, _ := c.object(document, c.root, "")["spec"].(patch)
	c.checkHeaderKey(document, "apiVersion", networkchange.APIVersion)
	c.checkHeaderKey(document, "kind", networkchange.Kind)
	if len(b.faults) > 0 {
		return
	}
	change := &networkchange.Spec{}
	if err := json.Unmarshal(b.encode(spec), change); err != nil {
		b.refuse("spec", document.lineOf("spec"), "cannot be read: %v", err)
		return
	}
	b.checkChange(document, change)
	b.file.Change, b.file.OptionFaults = change, optionFaults(document, change)

	edit, _ := spec["edit"].(patch)
	operator, _ := edit["operatorConfig"].(patch)
	if operator == nil {
		operator = patch{}
	}
	b.file.Operator = b.newPart(operator, sharedOfOperator(operator), &source{
		root: document, renames: []rename{{"spec", operatorEditField}},
	})
	if cluster, given := edit["clusterConfig"].(patch); given {
		b.file.Cluster = b.newPart(cluster, sharedOfCluster(cluster), &source{
			root: document, renames: []rename{{typeField, clusterEditField + ".networkType"}, {"spec", clusterEditField}},
		})
	}
}

// checkChange makes the checks that a command's flags would have had.
func (b *builder) checkChange(document *value, change *networkchange.Spec) {
	refuse := func(field, message string) { b.refuse(field, document.lineOf(field), "%s", message) }
	if edit := document.get("spec", "edit"); edit == nil || edit.kind == nullKind {
		refuse("spec.edit", "is missing; give {} for a change that edits nothing")
	}
	if change.Ticket != "" {
		if err := networkchange.CheckTicket(change.Ticket); err != nil {
			refuse("spec.ticket", err.Error())
		}
	}
	if len(change.Hosts.Interfaces) > 0 && change.Hosts.MTU == 0 {
		refuse("spec.hosts.interfaces", "needs spec.hosts.mtu")
	}
	if change.Options.EvenIfMigrating && !change.Options.Force {
		refuse("spec.options.evenIfMigrating", "needs spec.options.force")
	}
	if nodeTime := change.Schedule.NodeTime; nodeTime != nil && nodeTime.Duration < 0 {
		refuse("spec.schedule.nodeTime", "must be a length of time, such as 20m")
	}
	// A file that was cut short must not come to fit any cluster.
	madeFor := change.MadeFor
	complete := madeFor != nil && madeFor.Cluster.API != "" && madeFor.Plan.Digest != ""
	if document.get("spec").hasAny("madeFor") && !complete {
		refuse("spec.madeFor", "is incomplete; make the file again with --out, or remove the key for a change that fits any cluster")
	}
}
