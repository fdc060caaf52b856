package release

import (
	"cmp"

	"github.com/cnoctl/cnoctl/render"
)

// Release is what the operator's environment says about the operands.
type Release struct {
	Version string
	Images  render.Images
	// APIServerHost and APIServerPort override the Infrastructure's internal address.
	APIServerHost, APIServerPort string
}

// Snapshot is the version of an operator that has been given none.
const Snapshot = "0.0.1-snapshot"

// From reads the release from the variables that the stock operator uses.
func From(getenv func(string) string) Release {
	return Release{
		Version:       cmp.Or(getenv("RELEASE_VERSION"), Snapshot),
		Images:        render.ImagesFrom(getenv),
		APIServerHost: getenv("APISERVER_OVERRIDE_HOST"),
		APIServerPort: getenv("APISERVER_OVERRIDE_PORT"),
	}
}
