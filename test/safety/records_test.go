package safety_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
)

// The names are spelt out and the records read with types of our own, so that the observer owes nothing to the product.
const (
	operatorNamespace = "openshift-network-operator"
	ovnNamespace      = "openshift-ovn-kubernetes"
	appliedName       = "applied-cluster"
	journalName       = "network-workflow-journal"
	pausedBy          = "cnoctl.io/paused-by"
)

type workflow struct {
	ID, Kind, Phase, Message string
	Sequence, Revision, Step int
	Approved                 bool
	Blocked, Paused          struct{ Cause, Message string }
	Proofs                   []struct{ Name, Outcome, By string }
	Plan                     plan
	Abort                    *struct{ Plan plan }
}

type plan struct{ RebootsPerNode int }

var runningPhases = []string{"Pending", "Validating", "Rendering", "RollingOut", "WaitingForMachines", "Finalizing"}

func (w workflow) running() bool { return slices.Contains(runningPhases, w.Phase) }

func (w workflow) place() string { return fmt.Sprintf("%d %s", w.Step, w.Phase) }

// progress never falls in the life of a cluster.
func (w workflow) progress() []int {
	switch phase := slices.Index(runningPhases, w.Phase); {
	case !w.running():
		return []int{w.Sequence, 2}
	case w.Abort != nil:
		return []int{w.Sequence, 1, w.Step, phase}
	default:
		return []int{w.Sequence, 0, w.Step, phase}
	}
}

type records struct {
	applied operv1.NetworkSpec
	// appliedUID is empty while applied-cluster does not exist.
	appliedUID types.UID
	checkpoint workflow
	journal    struct{ Workflows []workflow }
}

func find[T any, P interface {
	*T
	client.Object
}](s *memory.Store, namespace, name string) P {
	obj := P(new(T))
	utilruntime.Must(client.IgnoreNotFound(s.Client().Get(context.Background(), client.ObjectKey{Namespace: namespace, Name: name}, obj)))
	return obj
}

func readRecords(s *memory.Store) (r records) {
	decode := func(name, key string, into any) {
		if text := find[corev1.ConfigMap](s, operatorNamespace, name).Data[key]; text != "" {
			utilruntime.Must(json.Unmarshal([]byte(text), into))
		}
	}
	r.appliedUID = find[corev1.ConfigMap](s, operatorNamespace, appliedName).UID
	decode(appliedName, "applied", &r.applied)
	decode(appliedName, "workflow", &r.checkpoint)
	decode(journalName, "journal", &r.journal)
	return r
}

// current is the newer of the checkpoint and the journal's first entry.
func (r records) current() workflow {
	if all := r.journal.Workflows; len(all) > 0 && slices.Compare([]int{all[0].Sequence, all[0].Revision}, []int{r.checkpoint.Sequence, r.checkpoint.Revision}) > 0 {
		return all[0]
	}
	return r.checkpoint
}

// gist is what a spec asks of the machines.
type gist struct {
	PodMTU    int
	Migration string
	IPsec     operv1.IPsecMode
}

func gistOf(spec operv1.NetworkSpec) gist {
	g := gist{IPsec: operv1.IPsecModeDisabled}
	if ovn := spec.DefaultNetwork.OVNKubernetesConfig; ovn != nil {
		if ovn.MTU != nil {
			g.PodMTU = int(*ovn.MTU)
		}
		if ovn.IPsecConfig != nil {
			g.IPsec = ovn.IPsecConfig.Mode
		}
	}
	if spec.Migration != nil && spec.Migration.MTU != nil {
		mtu := spec.Migration.MTU
		g.Migration = fmt.Sprintf("%d to %d on %d", *mtu.Network.From, *mtu.Network.To, *mtu.Machine.To)
	}
	return g
}
