package stock

import (
	"context"
	"strings"
	"testing"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
)

func TestAFailedReadingSaysNothingOfWhichOperatorRuns(t *testing.T) {
	live := fake.NewClientBuilder().WithScheme(kube.Scheme()).
		WithObjects(&operv1.Network{ObjectMeta: metav1.ObjectMeta{Name: names.Singleton}}).
		WithInterceptorFuncs(interceptor.Funcs{
			Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
				if key.Name == names.OperatorLease {
					return apierrors.NewServiceUnavailable("restarting")
				}
				return c.Get(ctx, key, obj)
			},
		}).Build()
	err := Pass(t.Context(), cluster.New(live, time.Now), nil)
	if !apierrors.IsServiceUnavailable(err) || strings.Contains(err.Error(), "stock") {
		t.Errorf("got %v", err)
	}
}
