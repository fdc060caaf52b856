package stock

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/names"
)

// The lease is short, so that another laptop soon takes over from a dead one.
// Losing it in an outage costs nothing: the runner stands for it again.
const (
	leaseDuration = 15 * time.Second
	renewDeadline = 10 * time.Second
	retryPeriod   = 2 * time.Second
)

// leaseHolder returns who holds the runner's lease; empty if nobody does.
func leaseHolder(ctx context.Context, c *cluster.Cluster) (string, error) {
	lease, err := cluster.Find[coordinationv1.Lease](ctx, c.Live, names.Namespace, names.RunnerLease)
	if err != nil || !cluster.Held(lease, c.Now()) {
		return "", err
	}
	return cluster.Holder(lease), nil
}

// whileLeading runs work whenever this identity holds the runner's lease, until the context ends.
// The lease is released only after work has returned.
func whileLeading(ctx context.Context, config *rest.Config, identity string, work func(context.Context)) error {
	config = rest.CopyConfig(config)
	config.Timeout = renewDeadline / 2
	leases, err := coordinationclient.NewForConfig(config)
	if err != nil {
		return err
	}
	var working sync.Mutex
	holding, release := context.WithCancel(context.WithoutCancel(ctx))
	defer release()
	context.AfterFunc(ctx, func() {
		working.Lock()
		defer working.Unlock()
		release()
	})
	for ctx.Err() == nil {
		elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
			Lock: &resourcelock.LeaseLock{
				LeaseMeta:  metav1.ObjectMeta{Namespace: names.Namespace, Name: names.RunnerLease},
				Client:     leases,
				LockConfig: resourcelock.ResourceLockConfig{Identity: identity},
			},
			LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod, ReleaseOnCancel: true,
			Callbacks: leaderelection.LeaderCallbacks{
				OnStartedLeading: func(leading context.Context) {
					leading, stop := context.WithCancel(leading)
					defer stop()
					defer context.AfterFunc(ctx, stop)()
					working.Lock()
					defer working.Unlock()
					work(leading)
				},
				OnStoppedLeading: func() {},
			},
		})
		if err != nil {
			return err
		}
		elector.Run(holding)
	}
	return nil
}

// processIdentity names this process as a runner. If the lease was left by a dead
// process on this very host, it is taken over at once instead of being waited out.
func processIdentity(ctx context.Context, c *cluster.Cluster) (string, error) {
	host, err := os.Hostname()
	if err != nil {
		return "", err
	}
	prefix := fmt.Sprintf("cnoctl on %s, pid ", host)
	identity := fmt.Sprintf("%s%d (%s)", prefix, os.Getpid(), rand.String(4))
	lease, err := cluster.Find[coordinationv1.Lease](ctx, c.Live, names.Namespace, names.RunnerLease)
	if err != nil {
		return "", err
	}
	process, here := strings.CutPrefix(cluster.Holder(lease), prefix)
	number, _, _ := strings.Cut(process, " ")
	if pid, err := strconv.Atoi(number); !here || err != nil || alive(pid) {
		return identity, nil //nolint:nilerr // someone else's lease
	}
	lease.Spec.HolderIdentity = &identity
	if err := c.Live.Update(ctx, lease); err != nil && !apierrors.IsConflict(err) {
		return "", err
	}
	return identity, nil
}

func alive(pid int) bool {
	process, err := os.FindProcess(pid) // on Windows this is the whole test
	return err == nil && (runtime.GOOS == "windows" || !errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone))
}
