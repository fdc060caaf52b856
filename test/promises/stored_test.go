package promises_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/addons"
	"github.com/cnoctl/cnoctl/internal/testutil/golden"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// An older release would ignore a new key, even one that holds a step back, and erase it at its next save.
func TestGeneratedKeysOfAStoredFormatChangeOnlyWithItsVersion(t *testing.T) {
	type planWithoutMarshaler migrations.Plan
	keys := slices.Concat(
		golden.JSONKeys("workflow ", reflect.TypeFor[machine.Record[migrations.Plan]]()),
		golden.JSONKeys("plan ", reflect.TypeFor[planWithoutMarshaler]()),
		golden.JSONKeys("add-ons plan ", reflect.TypeFor[addons.Plan]()),
	)
	slices.Sort(keys)
	golden.Frozen(t, fmt.Sprintf("stored-v%d.txt", machine.Version), strings.Join(keys, "\n")+"\n", "raise machine.Version")
}
