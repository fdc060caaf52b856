package apply

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/names"
)

func adoptedAs(live, wanted *unstructured.Unstructured) bool {
	return HashOf(live) == "" && live.GetAnnotations()[names.AdoptedAnnotation] == HashOf(wanted)
}

// Adopt labels another operator's object as the owner's, and leaves its content alone. The object is not
// applied for as long as the wanted one has the digest asHash. If that is empty, the next pass applies or prunes it.
func (a *Applier) Adopt(ctx context.Context, live *unstructured.Unstructured, asHash string) error {
	marked := live.DeepCopy()
	marked.SetLabels(labels.Merge(marked.GetLabels(), labels.Set(a.owner.Label)))
	annotations := labels.Merge(marked.GetAnnotations(), labels.Set{names.AdoptedAnnotation: asHash})
	if asHash == "" {
		delete(annotations, names.AdoptedAnnotation)
	}
	marked.SetAnnotations(annotations)
	if err := a.live.Patch(ctx, marked, client.MergeFrom(live), client.FieldOwner(names.FieldManager)); err != nil {
		return err
	}
	a.written[RefOf(marked)] = write{resourceVersion: marked.GetResourceVersion()}
	logWrite(ctx, "adopted object", RefOf(marked))
	return nil
}
