package harness

import (
	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/util/version"
)

// ReleaseAtLeast reports whether the cluster runs a release such as 4.15, or a later one.
func (w *World) ReleaseAtLeast(release string) bool {
	w.t.Helper()
	running := Get[configv1.ClusterVersion](w, "", "version").Status.Desired.Version
	return version.MustParseGeneric(running).AtLeast(version.MustParseGeneric(release))
}
