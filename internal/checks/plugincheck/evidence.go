package plugincheck

import (
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/checks/pluginprobe"
)

const (
	needsCluster = "needs a cluster"
	needsProbes  = "needs the probe pods; see: cnoctl check plugin probes --help"
	runAgain     = "delete the probe namespaces and create the probes again"

	// probeLife is how long what a probe saw counts as evidence.
	probeLife = 24 * time.Hour
)

// probe is a pod that tries targets, and leaves its report as its termination message.
type probe struct{ namespace, name string }

func (p probe) String() string { return "pod " + p.namespace + "/" + p.name }

func (f *Facts) pod(namespace, name string) *corev1.Pod {
	i := slices.IndexFunc(f.pods, func(pod corev1.Pod) bool { return pod.Namespace == namespace && pod.Name == name })
	if i < 0 {
		return nil
	}
	return &f.pods[i]
}

// reportOf returns what a probe saw, or nil and the reason.
func (f *Facts) reportOf(p probe) (*pluginprobe.Report, outcome) {
	if why, lacks := f.lacks(pods); lacks {
		return nil, why
	}
	pod := f.pod(p.namespace, p.name)
	if pod == nil {
		return nil, unchecked(needsProbes)
	}
	if len(pod.Status.ContainerStatuses) == 0 || pod.Status.ContainerStatuses[0].State.Terminated == nil {
		return nil, unchecked("%s has not finished", p)
	}
	ended := pod.Status.ContainerStatuses[0].State.Terminated
	var report pluginprobe.Report
	err := json.Unmarshal([]byte(ended.Message), &report)
	switch {
	case report.Version > pluginprobe.Version:
		return nil, unchecked("%s ran a newer cnoctl than this one", p)
	case err != nil || report.Version == 0:
		return nil, unchecked("%s left no report; read its log", p)
	case f.now.Sub(ended.FinishedAt.Time) > probeLife:
		return nil, unchecked("%s ran more than a day ago; %s", p, runAgain)
	}
	return &report, outcome{}
}

// attempt returns how far a probe got with a target, or nil and the reason.
func (f *Facts) attempt(p probe, target string) (*pluginprobe.Attempt, outcome) {
	report, why := f.reportOf(p)
	if report == nil {
		return nil, why
	}
	attempt, tried := report.Attempts[target]
	switch {
	case !tried && target == toOutside:
		return nil, unchecked("needs an address outside the cluster: make the probes with --outside")
	case !tried:
		return nil, unchecked("the cluster had no %s target when the probes were made", target)
	}
	return &attempt, outcome{}
}

// reaches judges one connection; what describes it. A name that does not resolve proves nothing of the path.
func (f *Facts) reaches(p probe, target, what string) outcome {
	switch attempt, why := f.attempt(p, target); {
	case attempt == nil:
		return why
	case attempt.Progress == pluginprobe.Unresolved:
		return unchecked("%s could not resolve its %s target; see check 21, and whether the probe servers run", p, target)
	case attempt.Progress < pluginprobe.Reached:
		return fail("no connection %s: %s", what, attempt.Error)
	}
	return pass("connected %s", what)
}

// throughFar is reaches for a path that ends at the far server, and so means nothing unless that answers.
func (f *Facts) throughFar(p probe, target, what string) outcome {
	found := f.reaches(p, target, what)
	if found.result == Fail && f.reaches(ownClient(), toFar, "").result != Pass {
		return unchecked("the probe server cannot be reached even directly; see check 9")
	}
	return found
}

// acrossNodes gives the reason if the far server is on the same node as the probes.
func (f *Facts) acrossNodes(found outcome) outcome {
	client, far := f.pod(ownNamespace, clientName), f.pod(ownNamespace, toFar)
	switch {
	case found.result != Pass:
	case client == nil || far == nil:
		return unchecked("some probe pods are gone; %s", runAgain)
	case client.Spec.NodeName == far.Spec.NodeName:
		return unchecked("needs two Ready Linux nodes")
	}
	return found
}
