package store

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
)

// DamagedError reports a record that cannot be used. Nothing is written while it stands.
type DamagedError struct {
	ConfigMap, Key string
	Err            error

	// namespace is empty for the network's records.
	namespace string
}

func (e *DamagedError) Error() string {
	text := fmt.Sprintf("cannot use key %q of ConfigMap %s/%s: %v", e.Key, cmp.Or(e.namespace, names.Namespace), e.ConfigMap, e.Err)
	if _, newer := errors.AsType[*machine.NewerError](e.Err); newer || e.Key == names.AppliedKey {
		return text
	}
	// The checkpoint and the journal each stand in for the other.
	return text + "; keep a copy, then remove that key and leave the rest of the ConfigMap"
}

func (e *DamagedError) Unwrap() error { return e.Err }
