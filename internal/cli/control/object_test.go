package control_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/config/configfile"
)

func TestAFileThatAsksNotToBeMadeOrWaivesNoKnownProofIsRefused(t *testing.T) {
	for key, want := range map[string]string{
		"paused: true": "spec.paused", "abort: true": "spec.abort", "options: {skipProofs: [all]}": `skipProofs has "all"`,
	} {
		file, err := configfile.Read(strings.NewReader("apiVersion: cnoctl.io/v1alpha1\nkind: NetworkChange\nspec: {edit: {}, " + key + "}\n"))
		if err != nil {
			t.Fatal(err)
		}
		_, err = control.FromFile(file)
		if _, refused := errors.AsType[*control.Refused](err); !refused || !strings.Contains(err.Error(), want) {
			t.Errorf("with %s: got %v", key, err)
		}
	}
}
