package changes

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/config/networkchange"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
)

const (
	ledgerKey     = "changes"
	ledgerVersion = 1
	ledgerEntries = 500
	// ledgerBytes leaves room below the API server's limit of 1 MiB for a ConfigMap.
	ledgerBytes = 950 << 10
)

// ledger lists the changes that have begun, oldest first. The journal forgets all but twenty workflows and has
// no entry for a change that needed none, and a status goes with its object, so neither could keep a change from running twice.
type ledger struct {
	Version int      `json:"version"`
	Changes []*entry `json:"changes"`

	// stored is nil while there is no ConfigMap.
	stored *corev1.ConfigMap
}

// entry is written before the change's first write.
type entry struct {
	machine.Origin `json:",inline"`
	// UID is that of the object that began it.
	UID types.UID `json:"uid,omitempty"`
	// After is the sequence of the last workflow before this change.
	After    int64  `json:"after"`
	Workflow string `json:"workflow,omitempty"`
	// OperatorEdit and ClusterEdit are the merge patches that are written with no workflow.
	OperatorEdit json.RawMessage `json:"operatorEdit,omitempty"`
	ClusterEdit  json.RawMessage `json:"clusterEdit,omitempty"`
	// Paused and Schedule are what the object last asked for and was given. Only an edit of them steers the
	// workflow again, so whatever a person has done to it since is left alone.
	Paused   bool                   `json:"paused,omitempty"`
	Schedule networkchange.Schedule `json:"schedule,omitzero"`
	Ending   *networkchange.Ending  `json:"ending,omitempty"`
}

func (e *entry) editsDirectly() bool { return len(e.OperatorEdit)+len(e.ClusterEdit) > 0 }

// started reports whether the change is past trying again.
func (e *entry) started() bool { return e != nil && (e.Workflow != "" || e.Ending != nil) }

var errUnreadableLedger = errors.New("ConfigMap " + names.Namespace + "/" + names.ChangesConfigMap + " cannot be read")

func openLedger(ctx context.Context, api client.Reader) (*ledger, error) {
	stored, err := kube.Find[corev1.ConfigMap](ctx, api, names.Namespace, names.ChangesConfigMap)
	if err != nil {
		return nil, err
	}
	l := &ledger{Version: ledgerVersion}
	if stored != nil {
		if l, err = decodeLedger(stored.Data[ledgerKey]); err != nil {
			return nil, fmt.Errorf("%w: %w", errUnreadableLedger, err)
		}
	}
	l.stored = stored
	return l, nil
}

func decodeLedger(text string) (*ledger, error) {
	l := &ledger{}
	// A newer format may give other fields other types, so the version counts before any fault.
	err := json.Unmarshal([]byte(text), l)
	switch {
	case l.Version > ledgerVersion:
		return nil, &machine.NewerError{Found: l.Version, Known: ledgerVersion}
	case err != nil:
		return nil, err
	case l.Version < 1 || slices.Contains(l.Changes, nil):
		return nil, errors.New("it is no list of changes")
	}
	return l, nil
}

// find returns nil if no change has the digest.
func (l *ledger) find(digest string) *entry {
	if i := slices.IndexFunc(l.Changes, func(e *entry) bool { return e.Digest == digest }); i >= 0 {
		return l.Changes[i]
	}
	return nil
}

// put adds an entry as the newest, in place of any with its digest.
func (l *ledger) put(e *entry) {
	l.drop(e.Digest)
	l.Changes = append(l.Changes, e)
}

func (l *ledger) drop(digest string) {
	l.Changes = slices.DeleteFunc(l.Changes, func(e *entry) bool { return e.Digest == digest })
}

// encode first forgets as many of the oldest ended changes as it must.
func (l *ledger) encode() (string, error) {
	for {
		text, err := json.Marshal(l)
		oldest := slices.IndexFunc(l.Changes, func(e *entry) bool { return e.Ending != nil })
		fits := len(l.Changes) <= ledgerEntries && len(text) <= ledgerBytes
		if err != nil || fits || oldest < 0 {
			return string(text), err
		}
		l.Changes = slices.Delete(l.Changes, oldest, oldest+1)
	}
}

// save writes the ledger if it has changed. Of two rivals, one gets a conflict.
func (l *ledger) save(ctx context.Context, api client.Writer) error {
	text, err := l.encode()
	if err != nil {
		return err
	}
	cm := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: names.Namespace, Name: names.ChangesConfigMap}}
	switch owner := client.FieldOwner(names.FieldManager); {
	case l.stored == nil && len(l.Changes) == 0, l.stored != nil && l.stored.Data[ledgerKey] == text:
		return nil
	case l.stored == nil:
		cm.Data = map[string]string{ledgerKey: text}
		err = api.Create(ctx, cm, owner)
	default:
		cm = l.stored.DeepCopy()
		cm.Data[ledgerKey] = text
		err = api.Patch(ctx, cm, client.MergeFromWithOptions(l.stored, client.MergeFromWithOptimisticLock{}), owner)
	}
	if err != nil {
		return fmt.Errorf("writing ConfigMap %s: %w", names.ChangesConfigMap, err)
	}
	l.stored = cm
	return nil
}
