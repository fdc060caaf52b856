package operand

import (
	"encoding/json"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"go.yaml.in/yaml/v3"
	kjson "k8s.io/apimachinery/pkg/util/json"
	proxyv1alpha1 "k8s.io/kube-proxy/config/v1alpha1"

	"github.com/cnoctl/cnoctl/internal/names"
)

// ProxyConfigData returns a proxy's configuration file as ConfigMap data. It
// holds only the fields that are set, so an older proxy meets none it does not
// know, and a newer Go type restarts no pod.
func ProxyConfigData(configuration *proxyv1alpha1.KubeProxyConfiguration) (map[string]string, error) {
	blank, err := json.Marshal(&proxyv1alpha1.KubeProxyConfiguration{})
	if err != nil {
		return nil, err
	}
	full, err := json.Marshal(configuration)
	if err != nil {
		return nil, err
	}
	set, err := jsonpatch.CreateMergePatch(blank, full)
	if err != nil {
		return nil, err
	}
	// Not converted as text: JSON allows characters that a YAML parser refuses.
	var fields any
	if err := kjson.Unmarshal(set, &fields); err != nil {
		return nil, err
	}
	text, err := yaml.Marshal(fields)
	return map[string]string{names.KubeProxyConfigKey: string(text)}, err
}
