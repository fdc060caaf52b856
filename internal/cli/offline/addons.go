package offline

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cnoctl/cnoctl/internal/addons/api"
	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/render"
)

// VerdictResult is the JSON result of validate.
type VerdictResult struct {
	config.Result
	// Addons is the defaulted spec of the file's NetworkAddonsConfig. A range that the operator would choose is left out.
	Addons *api.Spec `json:"addons,omitempty"`
	// Migration is set if the change is not safe as a direct edit, and apply can make it safely all the same.
	Migration *Migration `json:"migration,omitempty"`
	// Notes tell what was left out and is no cause for concern. They do not fail --strict.
	Notes []config.Fault `json:"notes,omitempty"`
}

func (in input) withAddons(result config.Result) VerdictResult {
	if result.Verdict != config.OK && result.Verdict != config.Unsafe {
		return VerdictResult{Result: result, Notes: in.file.Notes}
	}
	return VerdictResult{Result: result, Addons: in.defaultedAddons(), Notes: in.file.Notes}
}

// defaultedAddons is nil if the file has none. The file must have been judged valid.
func (in input) defaultedAddons() *api.Spec {
	spec, err := in.file.AddonsSpec()
	if err != nil {
		return nil
	}
	return api.Defaulted(spec, in.applied.Addons, in.applied.MACRange)
}

func renderAddons(c *command.Console, in input) ([]*unstructured.Unstructured, error) {
	spec := in.defaultedAddons()
	if spec == nil {
		return nil, nil
	}
	if pool := spec.KubeMacPool; pool != nil && pool.RangeStart == "" {
		*pool = api.RangeWith("00", "00")
		terminal.Line(c.Err, "Warning: the file sets no MAC range, "+
			"so %s stands in for the random one that the operator would choose", pool)
	}
	openShift := in.cluster.Platform != "" || in.file.HasNetwork() || in.applied.Network != nil
	return render.Addons(spec, render.AddonFacts{
		Images: render.AddonImagesFrom(c.Getenv), OpenShift: openShift, SecurityContextConstraints: openShift,
	})
}
