package harness

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

const syncInterval = 50 * time.Millisecond

// Sync stands in for Argo CD or Flux. It applies all that Git holds, over and over, by server-side
// apply with force. Like them, it keeps an ignored field by applying the live value. Unlike them,
// it reads again if the object changes in between, so it never applies a stale one.
type Sync struct {
	w     *World
	count atomic.Int64
	stop  func()

	mu     sync.Mutex
	recipe Recipe
	git    map[string]*unstructured.Unstructured
}

// StartSync syncs these manifests until the test ends, and returns once it has applied them. An apply that fails fails the test.
func (w *World) StartSync(recipe Recipe, manifests ...string) *Sync {
	w.t.Helper()
	t := w.t
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	s := &Sync{w: w, recipe: recipe, git: map[string]*unstructured.Unstructured{}, stop: func() { cancel(); <-stopped }}
	t.Cleanup(s.stop)
	go func() {
		defer close(stopped)
		for ; ctx.Err() == nil; time.Sleep(syncInterval) {
			if err := s.syncAll(); err != nil {
				t.Errorf("sync %d: %v", s.Count()+1, err)
				return
			}
			s.count.Add(1)
		}
	}()
	s.Commit(manifests...)
	return s
}

// Stop ends the syncs, and waits for the one under way.
func (s *Sync) Stop() { s.stop() }

// Count is the number of whole syncs so far.
func (s *Sync) Count() int { return int(s.count.Load()) }

// Await returns once a sync that began after the call has ended.
func (s *Sync) Await() {
	s.w.t.Helper()
	enough := s.Count() + 2
	s.w.Eventually("a whole sync", func() bool { return s.Count() >= enough })
}

// Follow changes the rules, and waits for a sync.
func (s *Sync) Follow(recipe Recipe) {
	s.w.t.Helper()
	s.change(func() { s.recipe = recipe })
}

// Commit adds or replaces objects in Git, and waits for a sync.
func (s *Sync) Commit(manifests ...string) {
	s.w.t.Helper()
	s.change(func() {
		for _, obj := range Objects(s.w.t, manifests...) {
			s.git[fileOf(obj)] = obj
		}
	})
}

// CommitAsTold does to Git what cnoctl says at the end of a change, and waits for a sync.
func (s *Sync) CommitAsTold(told string) {
	t := s.w.t
	t.Helper()
	s.change(func() {
		for _, document := range documents(told) {
			obj := Objects(t, document)[0]
			switch file := fileOf(obj); {
			case strings.HasPrefix(document, "# Add "):
				s.git[file] = obj
			case strings.HasPrefix(document, "# Delete "):
				delete(s.git, file)
			case !strings.HasPrefix(document, "# Merge "):
				t.Fatalf("nothing says what to do with:\n%s", document)
			case s.git[file] != nil:
				merged, err := jsonpatch.MergePatch([]byte(s.w.JSON(s.git[file])), []byte(s.w.JSON(obj)))
				Must(t, err)
				s.git[file] = Objects(t, string(merged))[0]
			}
		}
	})
}

func (s *Sync) change(edit func()) {
	s.w.t.Helper()
	func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		edit()
	}()
	s.Await()
}

func fileOf(obj *unstructured.Unstructured) string {
	return fmt.Sprintf("%s %s/%s", obj.GroupVersionKind().GroupKind(), obj.GetNamespace(), obj.GetName())
}

func (s *Sync) syncAll() error {
	s.mu.Lock()
	recipe, git := s.recipe, maps.Clone(s.git)
	s.mu.Unlock()
	for _, file := range slices.Sorted(maps.Keys(git)) {
		err := s.apply(recipe, git[file])
		for apierrors.IsConflict(err) {
			err = s.apply(recipe, git[file])
		}
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
	}
	return nil
}

// apply is never cancelled, so that no request is still on its way once the sync has stopped.
func (s *Sync) apply(recipe Recipe, held *unstructured.Unstructured) error {
	ctx, wanted := context.Background(), held.DeepCopy()
	if ignored := recipe.Ignored(held); len(ignored) > 0 {
		live := &unstructured.Unstructured{}
		live.SetGroupVersionKind(held.GroupVersionKind())
		err := s.w.Client.Get(ctx, client.ObjectKeyFromObject(held), live)
		if err == nil {
			err = keepLiveValues(wanted, live, ignored, recipe.copiesUnheld)
		}
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	body, err := wanted.MarshalJSON()
	if err != nil {
		return err
	}
	return s.w.Client.Patch(ctx, wanted, client.RawPatch(types.ApplyPatchType, body),
		client.FieldOwner(recipe.Manager), client.ForceOwnership, client.FieldValidation("Strict"))
}

func keepLiveValues(wanted, live *unstructured.Unstructured, pointers []string, copiesUnheld bool) error {
	wanted.SetResourceVersion(live.GetResourceVersion())
	for _, pointer := range pointers {
		path := strings.Split(pointer, "/")[1:]
		for i, key := range path {
			path[i] = strings.NewReplacer("~1", "/", "~0", "~").Replace(key)
		}
		_, isHeld, _ := unstructured.NestedFieldNoCopy(wanted.Object, path...)
		value, isLive, _ := unstructured.NestedFieldNoCopy(live.Object, path...)
		unstructured.RemoveNestedField(wanted.Object, path...)
		// Flux sends a null for a field that Git holds and the cluster lacks.
		if copiesUnheld && isLive || !copiesUnheld && isHeld {
			if err := unstructured.SetNestedField(wanted.Object, value, path...); err != nil {
				return err
			}
		}
	}
	return nil
}

func documents(text string) []string {
	return slices.DeleteFunc(strings.Split(text, "\n---\n"), func(document string) bool { return strings.TrimSpace(document) == "" })
}

// Objects reads manifests, each of which may have several documents.
func Objects(t testing.TB, manifests ...string) (objects []*unstructured.Unstructured) {
	t.Helper()
	for _, document := range documents(strings.Join(manifests, "\n---\n")) {
		text, err := yaml.YAMLToJSONStrict([]byte(document + "\n"))
		Must(t, err)
		obj := &unstructured.Unstructured{}
		Must(t, obj.UnmarshalJSON(text))
		objects = append(objects, obj)
	}
	return objects
}

// NetworksInGit returns both Network objects as an administrator of an OVNKubernetes cluster
// would keep them: with the type, the pools, the MTU and the IPsec mode that are in force.
func (w *World) NetworksInGit() []string {
	w.t.Helper()
	applied := w.Applied()
	ovn, ipsec := applied.DefaultNetwork.OVNKubernetesConfig, ""
	if ovn.IPsecConfig != nil && ovn.IPsecConfig.Mode != "" {
		ipsec = `,"ipsecConfig":` + w.JSON(ovn.IPsecConfig)
	}
	const network = `{"apiVersion":"%s.openshift.io/v1","kind":"Network","metadata":{"name":"cluster"},
 "spec":{"clusterNetwork":%s,"serviceNetwork":%s,%s}}`
	pods, services := w.JSON(applied.ClusterNetwork), w.JSON(applied.ServiceNetwork)
	return []string{
		fmt.Sprintf(network, "config", pods, services, `"networkType":"OVNKubernetes"`),
		fmt.Sprintf(network, "operator", pods, services,
			fmt.Sprintf(`"defaultNetwork":{"type":"OVNKubernetes","ovnKubernetesConfig":{"mtu":%d%s}}`, *ovn.MTU, ipsec)),
	}
}
