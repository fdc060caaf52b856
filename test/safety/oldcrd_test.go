package safety_test

import (
	"testing"

	"github.com/cnoctl/cnoctl/internal/sandbox"
)

// Without a status subresource, each write of the status raises the generation that it reports.
func TestOurOperatorComesToRestWithoutAStatusSubresource(t *testing.T) {
	w := installed(t, native, sandbox.Options{Version: "4.16"})
	config := w.operatorConfig()
	w.expect(config.Status.ObservedGeneration == config.Generation,
		"generation %d is observed, of %d", config.Status.ObservedGeneration, config.Generation)
}
