package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/cnoctl/cnoctl/internal/config"
)

// maxBytes lets the record hold a spec beside a full journal.
const maxBytes = 64 << 10

// Validate returns every fault of spec that shows without a cluster.
func Validate(spec *Spec) []config.Fault {
	if spec == nil {
		return nil
	}
	var r report
	switch spec.ImagePullPolicy {
	case "", corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever:
	default:
		r.refuse("spec.imagePullPolicy", "%q is not known; use Always, IfNotPresent or Never", spec.ImagePullPolicy)
	}
	if spec.MultusDynamicNetworks != nil && spec.Multus == nil {
		r.refuse("spec.multusDynamicNetworks", "needs Multus; add `multus: {}`")
	}
	if pool := spec.KubeMacPool; pool != nil && *pool != (KubeMacPool{}) {
		r.checkRange(pool)
	}
	if spec.SelfSignConfiguration != nil {
		r.checkIntervals(spec.SelfSignConfiguration)
	}
	if placement := spec.PlacementConfiguration; placement != nil {
		r.checkSelector("spec.placementConfiguration.infra.nodeSelector", placement.Infra)
		r.checkSelector("spec.placementConfiguration.workloads.nodeSelector", placement.Workloads)
	}
	if spec.TLSSecurityProfile != nil {
		r.checkProfile(spec.TLSSecurityProfile)
	}
	if text, err := json.Marshal(spec); err != nil || len(text) > maxBytes {
		r.refuse("spec", "is too large: it takes %d KiB as JSON, and the record has room for %d KiB", len(text)>>10, maxBytes>>10)
	}
	return r
}

func (r *report) checkSelector(field string, placement *Placement) {
	if placement == nil {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(placement.NodeSelector)) {
		value := placement.NodeSelector[key]
		if problems := append(content.IsLabelKey(key), content.IsLabelValue(value)...); len(problems) > 0 {
			r.refuse(field, "%q: %q is not a label: %s", key, value, problems[0])
		}
	}
}

func (r *report) checkProfile(profile *configv1.TLSSecurityProfile) {
	const field = "spec.tlsSecurityProfile"
	versions := []configv1.TLSProtocolVersion{configv1.VersionTLS10, configv1.VersionTLS11, configv1.VersionTLS12, configv1.VersionTLS13}
	switch custom := profile.Type == configv1.TLSProfileCustomType; {
	case !custom && configv1.TLSProfiles[profile.Type] == nil:
		r.refuse(field+".type", "%q is not known; use Old, Intermediate, Modern or Custom", profile.Type)
	case custom != (profile.Custom != nil):
		r.refuse(field+".custom", "goes with type Custom; give both, or neither")
	case custom && !slices.Contains(versions, profile.Custom.MinTLSVersion):
		r.refuse(field+".custom.minTLSVersion", "%q is not known; use one of %v", profile.Custom.MinTLSVersion, versions)
	}
}

type report []config.Fault

func (r *report) refuse(field, format string, args ...any) {
	*r = append(*r, config.Fault{Field: field, Message: fmt.Sprintf(format, args...)})
}

func (r *report) checkRange(pool *KubeMacPool) {
	const startField, endField = "spec.kubeMacPool.rangeStart", "spec.kubeMacPool.rangeEnd"
	start, end := r.unicastMAC(startField, pool.RangeStart), r.unicastMAC(endField, pool.RangeEnd)
	if start != nil && end != nil && bytes.Compare(start, end) >= 0 {
		r.refuse(endField, "%q is not above rangeStart, %q; give a higher address", pool.RangeEnd, pool.RangeStart)
	}
}

// unicastMAC returns nil after a refusal.
func (r *report) unicastMAC(field, text string) net.HardwareAddr {
	switch mac, err := net.ParseMAC(text); {
	case text == "":
		r.refuse(field, "is missing; give both ends of the range, or neither for a random one")
	case err != nil || len(mac) != 6:
		r.refuse(field, "%q is not a MAC address; give six octets, such as 02:00:00:00:00:00", text)
	case mac[0]&1 != 0:
		r.refuse(field, "%q is a multicast address; make the first octet even", text)
	default:
		return mac
	}
	return nil
}

const selfSignField = "spec.selfSignConfiguration."

type interval struct {
	name   string
	length time.Duration // 0 after a refusal
}

func (r *report) checkIntervals(c *SelfSignConfiguration) {
	caRotate, caOverlap := r.interval("caRotateInterval", c.CARotateInterval), r.interval("caOverlapInterval", c.CAOverlapInterval)
	certRotate, certOverlap := r.interval("certRotateInterval", c.CertRotateInterval), r.interval("certOverlapInterval", c.CertOverlapInterval)
	r.checkAtMost(caOverlap, caRotate)
	r.checkAtMost(certRotate, caRotate)
	r.checkAtMost(certOverlap, certRotate)
}

func (r *report) interval(name, text string) interval {
	switch length, err := time.ParseDuration(text); {
	case text == "":
		r.refuse(selfSignField+name, "is missing; give all four intervals, or remove the block")
	case err != nil || length <= 0:
		r.refuse(selfSignField+name, "%q is not a duration above zero, such as 24h", text)
	default:
		return interval{name, length}
	}
	return interval{name: name}
}

func (r *report) checkAtMost(inner, outer interval) {
	if outer.length > 0 && inner.length > outer.length {
		r.refuse(selfSignField+inner.name, "%s is longer than %s; use %s or less", inner.length, outer.name, outer.length)
	}
}
