package api

import (
	"cmp"
	"errors"
	"net"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	strictjson "sigs.k8s.io/json"

	"github.com/cnoctl/cnoctl/internal/config"
)

// Decode reads a spec as the API server holds it. A key that is not known is a
// fault: were it a misspelt add-on, passing over it would remove that add-on.
func Decode(text []byte) (*Spec, []config.Fault) {
	spec := &Spec{}
	var r report
	unknown, err := strictjson.UnmarshalStrict(text, spec, strictjson.DisallowUnknownFields)
	if err != nil {
		r.refuse("spec", "%v", err)
	}
	for _, fault := range unknown {
		if named, is := errors.AsType[strictjson.FieldError](fault); is {
			r.refuse("spec."+named.FieldPath(), "is not a field or add-on that this release knows; correct or remove it")
		}
	}
	return spec, r
}

// Judge gives the verdict on a change from applied. That, and the cluster's
// operator config, are nil if there is none. The result holds no spec.
func Judge(spec, applied *Spec, network *operv1.NetworkSpec) config.Result {
	faults, warnings := report(Validate(spec)), report(Undeployed(spec))
	applied = cmp.Or(applied, &Spec{})
	if spec.Multus != nil && network != nil && ptr.Deref(network.DisableMultiNetwork, false) {
		// A fault that already stands must not hold up other changes.
		into := &faults
		if applied.Multus != nil {
			into = &warnings
		}
		into.refuse("spec.multus", "is requested, but the operator config sets disableMultiNetwork; remove it")
	}
	if len(faults) > 0 {
		return config.Result{Verdict: config.Invalid, Errors: faults, Warnings: warnings}
	}
	if from, to := applied.ImagePullPolicy, spec.ImagePullPolicy; len(applied.Deployed()) > 0 && to != "" && to != cmp.Or(from, corev1.PullIfNotPresent) {
		faults.refuse("spec.imagePullPolicy", "cannot change from %s to %s while add-ons are deployed; put it back, or remove every add-on first",
			cmp.Or(from, corev1.PullIfNotPresent), to)
		return config.Result{Verdict: config.Unsafe, Errors: faults, Warnings: warnings}
	}
	return config.Result{Verdict: config.OK, Warnings: warnings}
}

// RangeWarning tells of the addresses that a change of range leaves behind; nil if there are none.
// A side without a range is one that carries the other forward.
func RangeWarning(from, to *KubeMacPool) []config.Fault {
	var r report
	if from.given() && to.given() && from.canonical() != to.canonical() {
		r.refuse("spec.kubeMacPool", "the range changes from %s to %s. Addresses already handed out stay with their virtual machines and pods, "+
			"also outside the new range; let no other cluster on the same networks use the old one while they last", from.canonical(), to.canonical())
	}
	return r
}

func (p *KubeMacPool) given() bool { return p != nil && *p != KubeMacPool{} }

// canonical spells valid addresses in one way, so that another spelling is no change.
func (p KubeMacPool) canonical() KubeMacPool {
	for _, end := range []*string{&p.RangeStart, &p.RangeEnd} {
		if mac, err := net.ParseMAC(*end); err == nil {
			*end = mac.String()
		}
	}
	return p
}

type presence struct {
	field string
	set   bool
}

func present(all ...presence) []string {
	fields := []string{}
	for _, p := range all {
		if p.set {
			fields = append(fields, p.field)
		}
	}
	return fields
}

// Deployed names the requested add-ons that this project deploys. The spec may be nil.
func (s *Spec) Deployed() []string {
	s = cmp.Or(s, &Spec{})
	return present(presence{"multus", s.Multus != nil}, presence{"linuxBridge", s.LinuxBridge != nil}, presence{"ovs", s.OVS != nil},
		presence{"kubeMacPool", s.KubeMacPool != nil}, presence{"nmstate", s.NMState != nil})
}

// Undeployed names each requested add-on that this project does not deploy. The spec may be nil.
func Undeployed(s *Spec) []config.Fault {
	s = cmp.Or(s, &Spec{})
	var r report
	for _, field := range present(
		presence{"multusDynamicNetworks", s.MultusDynamicNetworks != nil}, presence{"macvtap", s.Macvtap != nil},
		presence{"kubeSecondaryDNS", s.KubeSecondaryDNS != nil}, presence{"kubevirtIpamController", s.KubevirtIPAMController != nil},
	) {
		r.refuse("spec."+field, "is an add-on that this operator does not deploy; install it by other means, or remove the field")
	}
	return r
}
