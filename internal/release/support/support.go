// Package support is the one table of what each OpenShift release can do to a running cluster's network.
// A plan's refusals and the manual's support matrix both come from it.
package support

import (
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/cnoctl/cnoctl/migrations"
)

// The minor versions of OpenShift 4 that the table covers.
const (
	oldest = 11
	newest = 22
)

// Cluster is what decides whether a change is supported.
type Cluster struct {
	// Release is the OpenShift version, such as 4.16.3. One that is empty or below 4 is a development build, and taken to be new.
	Release  string
	Platform configv1.PlatformType
	// Hosted is set if the control plane runs in another cluster.
	Hosted bool
	// Native is set if this project's operator runs the network, so that the stock operator's limits do not apply.
	Native bool
}

// Refusal says why a cluster cannot make a change, and what to do instead.
type Refusal struct{ Reason, Next string }

// Check returns why a cluster cannot carry a plan out, or nil if it can.
func Check(plan migrations.Plan, cluster Cluster) *Refusal {
	if refusal := CheckRelease(cluster); refusal != nil {
		return refusal
	}
	if limit := liveLimit(); plan.Live() && limit.appliesTo(cluster) {
		return limit.refusal(cluster)
	}
	for i, step := range plan.Steps {
		before := plan.SpecAfter(i)
		if before == nil {
			continue
		}
		// With no record to compare with, the stock operator takes whatever the spec says.
		unchecked := plan.Unchecked && i == 0
		if refusal := checkStep(before, step.Spec, unchecked, cluster); refusal != nil {
			return refusal
		}
	}
	return nil
}

func checkStep(before, after *operv1.NetworkSpec, unchecked bool, cluster Cluster) *Refusal {
	for _, change := range changes() {
		if !change.madeBy(before, after) {
			continue
		}
		for _, limit := range change.limits {
			lifted := unchecked && limit.liftedByForce
			if limit.appliesTo(cluster) && !lifted {
				return limit.refusal(cluster)
			}
		}
	}
	return nil
}

// CheckRelease refuses a release on which no change can run.
func CheckRelease(cluster Cluster) *Refusal {
	if minor, known := minorOf(cluster.Release); cluster.Native || !known || minor >= oldest {
		return nil
	}
	return &Refusal{
		Reason: fmt.Sprintf("OpenShift %s is older than 4.%d, the first release whose network operator cnoctl can follow", cluster.Release, oldest),
		Next:   "oc adm upgrade",
	}
}

// Warning is not empty for a release that is newer than the table.
func Warning(cluster Cluster) string {
	running, err := version.ParseMajorMinor(cluster.Release)
	if cluster.Native || err != nil || !running.GreaterThan(version.MajorMinor(4, newest)) {
		return ""
	}
	return fmt.Sprintf("OpenShift %s is newer than 4.%d, the last release that this cnoctl knows; it is taken to behave as that one does",
		cluster.Release, newest)
}

// minorOf returns the minor version of a release of OpenShift 4.
func minorOf(release string) (minor uint, known bool) {
	running, err := version.ParseMajorMinor(release)
	if err != nil || running.Major() != 4 {
		return 0, false
	}
	return running.Minor(), true
}

// limit is one circumstance in which a change cannot be made. Every field that is set must match.
type limit struct {
	// releases are minor versions of OpenShift 4.
	releases []uint
	// from matches this minor version and every later release.
	from     uint
	platform configv1.PlatformType
	hosted   bool
	// ofMachines marks a limit of the Machine Config Operator or the control plane, which holds under either network operator.
	ofMachines bool
	// liftedByForce marks a limit that is only the stock operator's check for unsafe changes.
	liftedByForce bool

	// why follows the words "OpenShift 4.N".
	why, next string
}

func (l limit) appliesTo(cluster Cluster) bool {
	switch {
	case cluster.Native && !l.ofMachines:
		return false
	case l.hosted && !cluster.Hosted:
		return false
	case l.platform != "" && l.platform != cluster.Platform:
		return false
	case l.from != 0:
		running, err := version.ParseMajorMinor(cluster.Release)
		return err == nil && running.AtLeast(version.MajorMinor(4, l.from))
	case l.releases != nil:
		minor, known := minorOf(cluster.Release)
		return known && slices.Contains(l.releases, minor)
	}
	return true
}

func (l limit) refusal(cluster Cluster) *Refusal {
	if l.hosted {
		return &Refusal{Reason: "a cluster with a hosted control plane " + l.why, Next: l.next}
	}
	refusal := &Refusal{Reason: fmt.Sprintf("OpenShift %s %s", cluster.Release, l.why), Next: l.next}
	if l.releases != nil {
		refusal.Reason += fmt.Sprintf("; this change needs 4.%d or later", slices.Max(l.releases)+1)
		refusal.Next = "oc adm upgrade"
	}
	return refusal
}

// before lists the releases in the table that are older than a minor version.
func before(minor uint) (releases []uint) {
	for release := uint(oldest); release < minor; release++ {
		releases = append(releases, release)
	}
	return releases
}
