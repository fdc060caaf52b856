package mco

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/vincent-petithory/dataurl"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/cnoctl/cnoctl/internal/names"
)

const (
	migrationUnit   = "mtu-migration.service"
	migrationScript = "/usr/local/bin/mtu-migration.sh"

	ovnKubernetes = "OVNKubernetes"

	// maxFileSize bounds the work a compressed file can cause. It is well above
	// what fits in an API object, so no file of ours is as large.
	maxFileSize = 4 << 20
)

// revision tells one version of a MachineConfig from any other of the same name.
type revision struct {
	uid             types.UID
	resourceVersion string
}

func revisionOf(m metav1.Object) revision {
	return revision{m.GetUID(), m.GetResourceVersion()}
}

// config holds the fields of a MachineConfig that this package reads.
type config struct {
	name     string
	revision revision
	labels   labels.Set
	rendered bool
	// undecodable is set when the Ignition config could not be parsed.
	undecodable bool

	migration              migration
	ipsecExtension         bool
	ipsecUnit              bool
	userIPsec              bool
	dualStack, singleStack bool
	networkType            string
	otherPlugin            bool // the type is unnamed, and not OVN-Kubernetes
	files                  map[string]fileSum
}

// readable is false for a config that does not exist or could not be parsed.
func (c *config) readable() bool { return c != nil && !c.undecodable }

// migration is the MTU migration unit, with its numbers as written there.
type migration struct {
	present, enabled                  bool
	networkTo, machineTo, machineFrom string
}

// fileSum is the hash of a file's body, if the body is known.
type fileSum struct {
	known bool
	sum   [sha256.Size]byte
}

// ignition has the fields read here, which all Ignition 3 versions share.
type ignition struct {
	Storage struct {
		Files []struct {
			Path     string       `json:"path"`
			Contents fileContents `json:"contents"`
		} `json:"files"`
	} `json:"storage"`
	Systemd struct {
		Units []unit `json:"units"`
	} `json:"systemd"`
}

type fileContents struct {
	Source      string `json:"source"`
	Compression string `json:"compression"`
}

type unit struct {
	Name     string `json:"name"`
	Enabled  bool   `json:"enabled"`
	Contents string `json:"contents"`
}

// isRendered tells the MCO's merged configs from their sources.
func isRendered(m metav1.Object) bool {
	_, hasRole := m.GetLabels()[mcfgv1.MachineConfigRoleLabelKey]
	return strings.HasPrefix(m.GetName(), "rendered-") && !hasRole
}

func digest(mc *mcfgv1.MachineConfig) *config {
	c := &config{
		name:           mc.Name,
		revision:       revisionOf(mc),
		labels:         mc.Labels,
		rendered:       isRendered(mc),
		ipsecExtension: slices.Contains(mc.Spec.Extensions, names.IPsecExtension),
		userIPsec:      mc.Annotations[names.UserIPsecAnnotation] == "true",
		files:          map[string]fileSum{},
	}
	var ign ignition
	if raw := mc.Spec.Config.Raw; len(raw) > 0 {
		if err := json.Unmarshal(raw, &ign); err != nil {
			c.undecodable = true
			return c
		}
	}
	for _, u := range ign.Systemd.Units {
		c.readUnit(u)
	}
	for _, f := range ign.Storage.Files {
		body, err := f.Contents.body()
		c.files[f.Path] = fileSum{known: err == nil, sum: sha256.Sum256(body)}
	}
	return c
}

func (c *config) readUnit(u unit) {
	switch u.Name {
	case migrationUnit:
		c.migration = migration{
			present:     true,
			enabled:     u.Enabled,
			networkTo:   lineAfter(u.Contents, "Environment=CNI_TARGET_MTU="),
			machineTo:   lineAfter(u.Contents, "Environment=TARGET_MTU="),
			machineFrom: lineAfter(u.Contents, "Environment=CURRENT_MTU="),
		}
	case names.IPsecUnit:
		c.ipsecUnit = true
	case "kubelet.service":
		c.dualStack = strings.Contains(u.Contents, "--node-ip=${KUBELET_NODE_IPS}")
		c.singleStack = strings.Contains(u.Contents, "--node-ip=${KUBELET_NODE_IP}")
	case "ovs-configuration.service":
		c.readNetworkType(u)
	}
}

// readNetworkType handles both forms of the unit. Older MCOs pass the type to the
// script; newer ones pass nothing and enable the unit for OVN-Kubernetes alone.
func (c *config) readNetworkType(u unit) {
	const command = "ExecStart=/usr/local/bin/configure-ovs.sh"
	c.networkType = lineAfter(u.Contents, command+" ")
	switch {
	case c.networkType != "" || !strings.Contains(u.Contents, command):
	case u.Enabled:
		c.networkType = ovnKubernetes
	default:
		c.otherPlugin = true
	}
}

// lineAfter returns the rest of the last line that starts with prefix; in a unit
// the last assignment wins.
func lineAfter(text, prefix string) string {
	var value string
	for line := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(line), prefix); ok {
			value = rest
		}
	}
	return strings.Clone(value) // or the digest would keep the whole unit alive
}

func (f fileContents) body() ([]byte, error) {
	if f.Source == "" {
		return nil, nil
	}
	url, err := dataurl.DecodeString(f.Source)
	if err != nil {
		return nil, err
	}
	switch f.Compression {
	case "":
		return url.Data, nil
	case "gzip":
		return gunzip(url.Data)
	}
	return nil, fmt.Errorf("unknown compression %q", f.Compression)
}

func gunzip(data []byte) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(io.LimitReader(r, maxFileSize+1))
	if len(body) > maxFileSize {
		return nil, fmt.Errorf("larger than %d bytes", maxFileSize)
	}
	return body, err
}
