package api

import (
	"cmp"
	"crypto/rand"
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

// Defaulted returns what is deployed for a valid spec: its defaults filled in, from
// applied where that has them, and without the add-ons that Undeployed names. A pool
// without a range gets the one given. The result shares memory with its inputs.
func Defaulted(spec, applied *Spec, macRange KubeMacPool) *Spec {
	applied = cmp.Or(applied, &Spec{})
	out := &Spec{
		Multus: spec.Multus, LinuxBridge: spec.LinuxBridge, OVS: spec.OVS, NMState: spec.NMState,
		PlacementConfiguration: spec.PlacementConfiguration, TLSSecurityProfile: spec.TLSSecurityProfile,
		ImagePullPolicy:       cmp.Or(spec.ImagePullPolicy, applied.ImagePullPolicy, corev1.PullIfNotPresent),
		SelfSignConfiguration: cmp.Or(spec.SelfSignConfiguration, applied.SelfSignConfiguration),
	}
	if spec.KubeMacPool != nil {
		out.KubeMacPool = new(cmp.Or(*spec.KubeMacPool, macRange).canonical())
	}
	if out.SelfSignConfiguration == nil && (out.KubeMacPool != nil || out.NMState != nil) {
		out.SelfSignConfiguration = &SelfSignConfiguration{CARotateInterval: "48h", CAOverlapInterval: "24h", CertRotateInterval: "24h", CertOverlapInterval: "12h"}
	}
	return out
}

// RangeWith returns the 2^24 locally administered addresses whose second and third octets are these.
func RangeWith(second, third string) KubeMacPool {
	prefix := "02:" + second + ":" + third
	return KubeMacPool{RangeStart: prefix + ":00:00:00", RangeEnd: prefix + ":ff:ff:ff"}
}

// RandomRange returns one of the 65,536 ranges of RangeWith.
func RandomRange() KubeMacPool {
	var octets [2]byte
	_, _ = rand.Read(octets[:]) // it never fails
	return RangeWith(fmt.Sprintf("%02x", octets[0]), fmt.Sprintf("%02x", octets[1]))
}
