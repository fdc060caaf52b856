package plugincheck

import (
	"slices"
	"strings"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/cnoctl/cnoctl/internal/names"
)

const (
	masterTaint   = "node-role.kubernetes.io/master"
	notReadyTaint = corev1.TaintNodeNotReady
)

func startsAtBootstrap(f *Facts) outcome {
	return f.eachOperator(func(d appsv1.Deployment) outcome {
		return startsWithoutNetwork("Deployment "+nameOf(d.ObjectMeta), d.Spec.Template.Spec)
	})
}

func startsWithoutNetwork(workload string, pod corev1.PodSpec) outcome {
	var lacking []string
	if !pod.HostNetwork {
		lacking = append(lacking, "hostNetwork")
	}
	for _, key := range []string{masterTaint, notReadyTaint} {
		taint := corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule}
		tolerates := func(t corev1.Toleration) bool { return t.ToleratesTaint(logr.Discard(), &taint, false) }
		if !slices.ContainsFunc(pod.Tolerations, tolerates) {
			lacking = append(lacking, "a toleration of "+taint.ToString())
		}
	}
	if len(lacking) > 0 {
		return fail("%s lacks %s", workload, strings.Join(lacking, ", and "))
	}
	return pass("%s is on the host's network and tolerates both taints", workload)
}

func rollingUpdates(f *Facts) outcome {
	rolls := func(kind string, meta metav1.ObjectMeta, strategy string) outcome {
		// Left out, it is the default.
		if strategy != "" && strategy != string(appsv1.RollingUpdateDeploymentStrategyType) {
			return fail("%s %s is updated by %s", kind, nameOf(meta), strategy)
		}
		return pass("%s %s rolls", kind, nameOf(meta))
	}
	operator := f.eachOperator(func(d appsv1.Deployment) outcome {
		return rolls("Deployment", d.ObjectMeta, string(d.Spec.Strategy.Type))
	})
	if len(f.deployments) == 0 && len(f.daemonSets) > 0 {
		operator = outcome{} // check 4 reports that
	}
	return all(append(each(f.daemonSets, func(ds appsv1.DaemonSet) outcome {
		return rolls("DaemonSet", ds.ObjectMeta, string(ds.Spec.UpdateStrategy.Type))
	}), operator)...)
}

func handedOver(f *Facts) outcome {
	if why, lacks := f.lacks(workloads, olm); lacks {
		return why
	}
	if !f.live && len(f.csvs) == 0 {
		return unchecked("%s, since no %s is among the manifests", needsCluster, csvKind)
	}
	return f.eachOperator(func(d appsv1.Deployment) outcome {
		csvs := f.csvsOf(d)
		if len(csvs) == 0 {
			return f.absent(csvKind + " that names Deployment " + d.Name)
		}
		if !f.live {
			adoptable := each(csvs, func(csv clusterServiceVersion) outcome { return canAdopt(csv, d) })
			return all(append(adoptable, unchecked(needsCluster))...)
		}
		// During an upgrade two name it, and one is enough.
		return best(each(csvs, func(csv clusterServiceVersion) outcome { return hasAdopted(csv, d) }))
	})
}

// best gives the first that passes, or else all that is wrong.
func best(candidates []outcome) outcome {
	if i := slices.IndexFunc(candidates, func(o outcome) bool { return o.result == Pass }); i >= 0 {
		return candidates[i]
	}
	return all(candidates...)
}

// canAdopt foresees OLM's update of the Deployment to the CSV's version of it.
func canAdopt(csv clusterServiceVersion, d appsv1.Deployment) outcome {
	spec := csv.specOf(d)
	if !equality.Semantic.DeepEqual(spec.Selector, d.Spec.Selector) {
		return fail("%s %s gives Deployment %s another selector, and a selector cannot be changed", csvKind, csv.Name, d.Name)
	}
	if starts := startsWithoutNetwork("Deployment "+d.Name+" in "+csvKind+" "+csv.Name, spec.Template.Spec); starts.result == Fail {
		return starts
	}
	return pass("%s %s can take over Deployment %s", csvKind, csv.Name, d.Name)
}

func hasAdopted(csv clusterServiceVersion, d appsv1.Deployment) outcome {
	if csv.Status.Phase != "Succeeded" {
		return fail("%s %s is in phase %q, not Succeeded", csvKind, csv.Name, csv.Status.Phase)
	}
	isCSV := func(owner metav1.OwnerReference) bool { return owner.Kind == csvKind && owner.UID == csv.UID }
	if !slices.ContainsFunc(d.OwnerReferences, isCSV) {
		return fail("Deployment %s has no owner reference to %s %s", nameOf(d.ObjectMeta), csvKind, csv.Name)
	}
	return pass("%s %s has succeeded, and owns Deployment %s", csvKind, csv.Name, nameOf(d.ObjectMeta))
}

func installedByDaemonSet(f *Facts) outcome {
	if why, lacks := f.lacks(workloads); lacks {
		return why
	}
	// One that serves storage or metrics says nothing of the plugin.
	candidates := keep(f.linuxDaemonSets(), func(ds appsv1.DaemonSet) bool { return len(cniMounts(ds)) > 0 })
	if len(candidates) == 0 {
		candidates = f.linuxDaemonSets()
	}
	switch {
	case len(candidates) == 0 && f.live:
		return f.absent("DaemonSet")
	case len(candidates) == 0:
		return unchecked("%s, since no DaemonSet is among the manifests; the operator may create one", needsCluster)
	case !f.live:
		return best(each(candidates, func(ds appsv1.DaemonSet) outcome {
			return startsWithoutNetwork("DaemonSet "+nameOf(ds.ObjectMeta), ds.Spec.Template.Spec)
		}))
	}
	return best(each(candidates, func(ds appsv1.DaemonSet) outcome { return f.readyEverywhere(ds.Name, &ds) }))
}

// readyEverywhere judges a DaemonSet, which may be nil, against the Linux nodes.
func (f *Facts) readyEverywhere(name string, ds *appsv1.DaemonSet) outcome {
	if why, lacks := f.lacks(nodes); lacks {
		return why
	}
	if ds == nil {
		return fail("there is no DaemonSet %s", name)
	}
	ready, wanted := int(ds.Status.NumberReady), len(f.linuxNodes())
	if ready < max(wanted, 1) {
		return fail("DaemonSet %s is ready on %d of %d Linux nodes", nameOf(ds.ObjectMeta), ready, wanted)
	}
	return pass("DaemonSet %s is ready on every Linux node", nameOf(ds.ObjectMeta))
}

// oneProxy judges deployKubeProxy against the plugin. Where nothing is known to serve Services, only a probe can tell.
func (f *Facts) oneProxy() outcome {
	if why, lacks := f.lacks(operatorConfig); lacks {
		return why
	}
	own := f.options.OwnProxy || f.builtIn() || slices.ContainsFunc(f.daemonSets, runsKubeProxy)
	switch wanted := ptr.Deref(f.spec().DeployKubeProxy, !f.builtIn()); {
	case wanted && own && f.operator == nil && anyBroken(f.files):
		return f.absent("operator config")
	case wanted && own:
		return fail("the plugin serves Services itself, and deployKubeProxy is not false, so two proxies would")
	case !wanted && f.kubeProxy != nil:
		return fail("deployKubeProxy is false, but DaemonSet %s is still there", names.KubeProxy)
	case !wanted:
		return pass("deployKubeProxy is false, which leaves Services to the plugin")
	case !f.live:
		return pass("the network operator will deploy kube-proxy")
	}
	if why, lacks := f.lacks(operands); lacks {
		return why
	}
	return f.readyEverywhere(names.KubeProxy, f.kubeProxy)
}

func runsKubeProxy(ds appsv1.DaemonSet) bool {
	return ds.Namespace != names.KubeProxyNamespace &&
		slices.ContainsFunc(ds.Spec.Template.Spec.Containers, func(c corev1.Container) bool { return c.Name == "kube-proxy" })
}
