package configfile_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/cnoctl/cnoctl/internal/config/networkchange"
)

func changeWithPatch(patch string) networkchange.NetworkChange {
	raw := func() *runtime.RawExtension { return &runtime.RawExtension{Raw: []byte(patch)} }
	return networkchange.NetworkChange{
		TypeMeta: metav1.TypeMeta{APIVersion: networkchange.APIVersion, Kind: networkchange.Kind},
		Spec: networkchange.Spec{
			Edit: networkchange.Edit{OperatorConfig: raw()}, Ticket: networkchange.Remove,
			MadeFor: &networkchange.MadeFor{
				Cluster: networkchange.Cluster{API: "https://api"},
				Plan:    networkchange.Plan{Digest: "d", From: raw(), Steps: []networkchange.Step{{Patch: raw()}}},
			},
		},
	}
}

func TestASavedChangeHasNoNullAndReadsBackWithItsRemovals(t *testing.T) {
	change := changeWithPatch(`{"migration":null,"unsupportedConfigOverrides":{"big":9007199254740993,"list":[{"a":null}]}}`)
	text, err := change.YAML()
	if err != nil || strings.Contains(string(text), "null") {
		t.Fatalf("%v\n%s", err, text)
	}
	file := readChange(t, string(text))
	if diff := cmp.Diff(&change.Spec, file.Change); diff != "" || file.Err() != nil {
		t.Error(diff, file.Err())
	}
}

func TestAValueThatWouldReadAsARemovalIsNotSaved(t *testing.T) {
	_, err := changeWithPatch(`{"unsupportedConfigOverrides":{"word":"$remove"}}`).YAML()
	if err == nil || !strings.Contains(err.Error(), "spec.unsupportedConfigOverrides.word") {
		t.Errorf("got %v", err)
	}
}
