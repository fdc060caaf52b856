package cluster

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/cnoctl/cnoctl/internal/kube"
)

func TestABurstOfEventsWakesAtOnceAndAgainAfterTheLast(t *testing.T) {
	nodes := fake.NewClientBuilder().WithScheme(kube.Scheme())
	for i := range 100 {
		nodes.WithObjects(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("n", i)}})
	}
	c := New(nodes.Build(), time.Now)
	if _, err := c.Machines(t.Context()); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var woken []int64
		began := time.Now()
		wake := c.Paced(func() {
			mu.Lock()
			defer mu.Unlock()
			woken = append(woken, time.Since(began).Milliseconds())
		})
		for range 8 {
			wake()
			time.Sleep(3 * time.Millisecond)
		}
		time.Sleep(time.Second)
		if want := []int64{0, 10, 20, 30}; !slices.Equal(woken, want) {
			t.Errorf("woken at %v ms, want %v", woken, want)
		}
	})
}
