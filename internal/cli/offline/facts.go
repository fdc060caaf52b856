package offline

import (
	"bytes"
	"cmp"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/release"
	"github.com/cnoctl/cnoctl/render"
)

// AssumedHostMTU stands in where a rendering needs the hosts' MTU and nobody has given it.
const AssumedHostMTU = 1500

// Facts describes a new cluster of three control-plane nodes.
func Facts(release release.Release, platform configv1.PlatformType) render.Facts {
	return render.Facts{
		ReleaseVersion:       release.Version,
		Images:               release.Images,
		Platform:             cmp.Or(platform, configv1.NonePlatformType),
		APIServerHost:        cmp.Or(release.APIServerHost, "api-int.cluster.example"),
		APIServerPort:        cmp.Or(release.APIServerPort, "6443"),
		ControlPlaneReplicas: 3,
		NodeIdentity:         true,
	}
}

// Stream encodes objects as one YAML document each.
func Stream(objects []*unstructured.Unstructured) ([]byte, error) {
	var stream bytes.Buffer
	for _, obj := range objects {
		document, err := yaml.Marshal(obj.Object)
		if err != nil {
			return nil, fmt.Errorf("encoding %s %q: %w", obj.GetKind(), obj.GetName(), err)
		}
		stream.WriteString("---\n")
		stream.Write(document)
	}
	return stream.Bytes(), nil
}
