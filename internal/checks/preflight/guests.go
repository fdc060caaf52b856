package preflight

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
)

// Guests names the virtual machines on the pod network. Each has a kernel of its own, which took its MTU when it started.
type Guests struct {
	// Bridged and Kata guests get the pod's frames as they are, so one that is too large is dropped with no error.
	Bridged, Kata []string
	// Masqueraded guests are behind their pod's routing, which fragments such a packet or tells its sender.
	Masqueraded []string
}

// virtualMachine is what matters here of KubeVirt's VirtualMachineInstance.
type virtualMachine struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Networks []struct {
			Name string    `json:"name"`
			Pod  *struct{} `json:"pod"`
		} `json:"networks"`
		Domain struct {
			Devices struct {
				Interfaces []guestInterface `json:"interfaces"`
			} `json:"devices"`
		} `json:"domain"`
	} `json:"spec"`
	Status struct {
		Phase string `json:"phase"`
	} `json:"status"`
}

type guestInterface struct {
	Name       string    `json:"name"`
	Masquerade *struct{} `json:"masquerade"`
}

// addMachine takes every binding but masquerade for a bridge, since a plugin may do anything.
func (g *Guests) addMachine(vm virtualMachine) {
	if vm.Status.Phase == "Succeeded" || vm.Status.Phase == "Failed" {
		return
	}
	name := path.Join(vm.Namespace, vm.Name)
	for _, network := range vm.Spec.Networks {
		masquerades := func(i guestInterface) bool { return i.Name == network.Name && i.Masquerade != nil }
		switch {
		case network.Pod == nil:
		case slices.ContainsFunc(vm.Spec.Domain.Devices.Interfaces, masquerades):
			g.Masqueraded = append(g.Masqueraded, name)
		default:
			g.Bridged = append(g.Bridged, name)
		}
	}
}

func (g *gatherer) virtualMachines(ctx context.Context) error {
	list := &unstructured.UnstructuredList{}
	list.SetAPIVersion("kubevirt.io/v1")
	list.SetKind("VirtualMachineInstanceList")
	if err := g.list(ctx, "virtualmachineinstances.kubevirt.io", list); err != nil {
		return err
	}
	for _, item := range list.Items {
		var vm virtualMachine
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &vm); err != nil {
			return fmt.Errorf("reading VirtualMachineInstance %s/%s: %w", item.GetNamespace(), item.GetName(), err)
		}
		g.Guests.addMachine(vm)
	}
	return nil
}

// kataPods reads every pod, since none can be selected by its runtime class, but only if Kata is installed.
func (g *gatherer) kataPods(ctx context.Context) error {
	var classes nodev1.RuntimeClassList
	if err := g.list(ctx, "runtimeclasses.node.k8s.io", &classes); err != nil {
		return err
	}
	kata := map[string]bool{}
	for _, class := range classes.Items {
		if strings.Contains(class.Handler, "kata") {
			kata[class.Name] = true
		}
	}
	if len(kata) == 0 {
		return nil
	}
	return g.listed("pods", kube.EachPod(ctx, g.cluster.Live, func(pod *corev1.Pod) {
		if onPodNetwork(pod) && pod.Spec.RuntimeClassName != nil && kata[*pod.Spec.RuntimeClassName] {
			g.Guests.Kata = append(g.Guests.Kata, path.Join(pod.Namespace, pod.Name))
		}
	}))
}

func onPodNetwork(pod *corev1.Pod) bool {
	return !pod.Spec.HostNetwork && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
}

func guests(f Facts) (found []Finding) {
	loss := fmt.Sprintf("it would go on sending MTU %d, and packets above %d would be lost", f.Live.From, f.Live.To)
	if f.Live.rises() {
		loss = fmt.Sprintf("it would go on accepting MTU %d, and larger packets from pods would be lost", f.Live.From)
	}
	for _, kind := range []struct {
		noun  string
		names []string
	}{{"bridged virtual machine", f.Guests.Bridged}, {"Kata pod", f.Guests.Kata}} {
		if len(kind.names) > 0 {
			found = append(found, Finding{Blocker, names.CauseGuests,
				"a live change cannot reach the guest in " + names.Counted(kind.noun, kind.names) + ": " + loss,
				"stop each until the change is over, or " + ordinaryWay})
		}
	}
	if vms := f.Guests.Masqueraded; len(vms) > 0 {
		found = append(found, Finding{Warning, names.CauseGuests,
			fmt.Sprintf("a live change cannot reach the guest in %s: it keeps MTU %d, and relies on path MTU discovery through its pod",
				names.Counted("masqueraded virtual machine", vms), f.Live.From),
			"restart each once the change is over: oc get virtualmachineinstances -A"})
	}
	return found
}
