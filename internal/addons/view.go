package addons

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/addons/api"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/migrations"
)

// Client is a cluster as far as its add-ons go.
type Client struct {
	Cluster  *cluster.Cluster
	Platform Platform

	store *store.Store
}

// Open finds out what kind of cluster this is.
func Open(c *cluster.Cluster) (*Client, error) {
	lookUp := func(group, kind string) error {
		_, err := c.Live.RESTMapper().RESTMapping(schema.GroupKind{Group: group, Kind: kind}, "v1")
		return err
	}
	err := lookUp(operv1.GroupName, "Network")
	if meta.IsNoMatchError(err) {
		err = lookUp(configv1.GroupName, "Network")
	}
	if err != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("finding out whether this is OpenShift: %w", err)
	}
	// That group's server runs on the pod network. If it is registered and does not
	// answer, the kind exists, and the operator that would mend the network must still start.
	constraints := !meta.IsNoMatchError(lookUp("security.openshift.io", "SecurityContextConstraints"))
	return NewClient(c, Platform{OpenShift: err == nil, SecurityContextConstraints: constraints}), nil
}

// NewClient is Open for a cluster whose kind is known.
func NewClient(c *cluster.Cluster, on Platform) *Client {
	addons := &Client{Cluster: c, Platform: on, store: store.NewStoreIn(c.Live, names.AddonsNamespace)}
	addons.store.FindReader = addons.findReader
	return addons
}

// Records reads the record alone.
func (c *Client) Records(ctx context.Context) (*Records, error) {
	return store.OpenAddons[Plan, State](ctx, c.store)
}

// View is one reading of the NetworkAddonsConfig and the record.
type View struct {
	// Object is nil if there is none. It is unstructured, to keep the keys that are not known.
	Object *unstructured.Unstructured
	// Unserved is set if the API server does not serve the kind just now. That proves no deletion.
	Unserved bool
	// Spec is nil without an Object, and Faults are the faults of its form.
	Spec   *api.Spec
	Faults []config.Fault
	Status api.Status
	// Records is empty while Damage is set, and nothing may be written to it then.
	Records *Records
	Damage  error
}

// NewObject returns a NetworkAddonsConfig with only its name.
func NewObject() *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(schema.GroupVersionKind{Group: api.Group, Version: "v1", Kind: api.Kind})
	obj.SetName(names.Singleton)
	return obj
}

// Read reads the object, then the record, from the API server.
func (c *Client) Read(ctx context.Context) (*View, error) {
	v, obj := &View{}, NewObject()
	err := c.Cluster.Live.Get(ctx, client.ObjectKeyFromObject(obj), obj)
	if err == nil {
		err = v.decode(obj)
	}
	if err != nil && !kube.Absent(err) {
		return nil, fmt.Errorf("reading the %s: %w", api.Kind, err)
	}
	v.Unserved = meta.IsNoMatchError(err) || apierrors.IsUnexpectedServerError(err)
	v.Records, err = c.Records(ctx)
	if _, damaged := errors.AsType[*store.DamagedError](err); damaged {
		v.Records, v.Damage = &Records{}, err
		return v, nil
	}
	return v, err
}

func (v *View) decode(obj *unstructured.Unstructured) error {
	spec, err := json.Marshal(obj.Object["spec"])
	if err != nil {
		return err
	}
	v.Object = obj
	v.Spec, v.Faults = api.Decode(spec)
	status, _ := obj.Object["status"].(map[string]any)
	return runtime.DefaultUnstructuredConverter.FromUnstructured(status, &v.Status)
}

// Unused reports whether there is no sign that add-ons were ever asked for.
func (v *View) Unused() bool {
	return v.Object == nil && v.Damage == nil && v.Records.Applied == nil && v.Records.Current == nil
}

// Applied is the zero value if nothing has been.
func (v *View) Applied() State { return ptr.Deref(v.Records.Applied, State{}) }

// SpecRevision identifies a spec by its object's UID and generation. It is empty for nil.
func SpecRevision(obj *unstructured.Unstructured) string {
	if obj == nil {
		return ""
	}
	return fmt.Sprintf("%s/%d", obj.GetUID(), obj.GetGeneration())
}

func (v *View) lastEditor() string {
	if v.Object == nil {
		return "deleting the " + api.Kind
	}
	editor, last := "an edit", time.Time{}
	for _, write := range v.Object.GetManagedFields() {
		if write.Subresource == "" && write.Time != nil && !write.Time.Time.Before(last) {
			editor, last = "an edit by "+write.Manager, write.Time.Time
		}
	}
	return editor
}

// Plan plans the change from what is applied to a spec, which may be nil.
// NewRange serves if there is no range to carry forward.
func (c *Client) Plan(ctx context.Context, v *View, desired *api.Spec, release Release, newRange api.KubeMacPool) (Plan, error) {
	req := Request{Applied: v.Applied(), Desired: desired, Release: release, Platform: c.Platform, FirstRange: newRange}
	if desired == nil {
		return For(req)
	}
	if desired.Multus != nil && c.Platform.OpenShift {
		network, err := kube.Find[operv1.Network](ctx, c.Cluster.Live, "", names.Singleton)
		if err != nil {
			return Plan{}, fmt.Errorf("reading the operator config: %w", err)
		}
		if network != nil {
			req.Network = &network.Spec
		}
	}
	if running := v.Records.Running(); running != nil {
		req.FirstRange = cmp.Or(running.Plan.To.MACRange, newRange)
	}
	if desired.KubeMacPool != nil && req.Applied.MACRange == (api.KubeMacPool{}) {
		// If the record was lost, the range is still where KubeMacPool reads it.
		live, err := kube.Find[corev1.ConfigMap](ctx, c.Cluster.Live, names.AddonsNamespace, names.MACRangeConfigMap)
		if err != nil {
			return Plan{}, fmt.Errorf("reading the MAC range in use: %w", err)
		}
		if live != nil {
			found := api.KubeMacPool{RangeStart: live.Data[names.MACRangeStartKey], RangeEnd: live.Data[names.MACRangeEndKey]}
			if len(api.Validate(&api.Spec{KubeMacPool: &found})) == 0 {
				req.Applied.MACRange = found
			}
		}
	}
	return For(req)
}

// planEdit is Plan for the spec that the cluster holds.
func (c *Client) planEdit(ctx context.Context, v *View, release Release) (Plan, error) {
	if len(v.Faults) > 0 {
		return Plan{}, &migrations.Refusal{Verdict: string(config.Invalid), Faults: append(v.Faults, api.Validate(v.Spec)...)}
	}
	return c.Plan(ctx, v, v.Spec, release, api.RandomRange())
}

// HasSpec reports whether the object's spec is this one. Nil stands for no object.
func (v *View) HasSpec(spec *api.Spec) bool {
	return len(v.Faults) == 0 && equality.Semantic.DeepEqual(v.Spec, spec)
}
