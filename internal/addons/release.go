package addons

import (
	"cmp"

	"github.com/cnoctl/cnoctl/internal/release/version"
	"github.com/cnoctl/cnoctl/render"
)

// ReleaseFrom reads the add-ons' release from the variables that KubeVirt's operator uses.
func ReleaseFrom(getenv func(string) string) Release {
	return Release{Version: cmp.Or(getenv("OPERATOR_VERSION"), version.String()), Images: render.AddonImagesFrom(getenv)}
}
