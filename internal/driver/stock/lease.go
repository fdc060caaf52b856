package stock

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
)

const retryPeriod = 2 * time.Second

// renewDeadline is how long a runner tries to renew the lease, which lasts half as long again. It is short, so
// that another laptop soon takes over from a dead one, but leaves a slow API server time for several answers.
// Losing the lease in an outage costs nothing: the runner stands for it again.
func renewDeadline(roundTrip time.Duration) time.Duration { return max(10*time.Second, 5*roundTrip) }

// leaseHolder returns who holds the runner's lease; empty if nobody does.
func leaseHolder(ctx context.Context, c *cluster.Cluster) (string, error) {
	lease, err := kube.Find[coordinationv1.Lease](ctx, c.Live, names.Namespace, names.RunnerLease)
	if err != nil || !c.LeaseActive(lease) {
		return "", err
	}
	return kube.Holder(lease), nil
}

// WhileHolding runs work whenever this identity holds another lease, on the same terms as the runner's, until the context ends.
// Report is told why the lease cannot be taken, and nil once that is over.
func WhileHolding(
	ctx context.Context, config *rest.Config, lease, identity string, report func(error), work func(context.Context),
) error {
	lock, err := newLock(config, lease, identity, time.Now, report)
	if err != nil {
		return err
	}
	return whileLeading(ctx, lock, work)
}

// whileLeading runs work whenever this identity holds the runner's lease, until the context ends.
// The lease is released only after work has returned.
func whileLeading(ctx context.Context, lock *runnerLock, work func(context.Context)) error {
	defer func() {
		releasing, stop := context.WithTimeout(context.WithoutCancel(ctx), renewDeadline(lock.roundTrip)/2)
		defer stop()
		_ = lock.release(releasing) // a lease that is not released runs out
	}()
	for ctx.Err() == nil {
		if err := serveTerm(ctx, lock, work); err != nil {
			return err
		}
	}
	return nil
}

// serveTerm waits for the lease, and works until it is lost.
func serveTerm(ctx context.Context, lock *runnerLock, work func(context.Context)) error {
	deadline := renewDeadline(lock.roundTrip)
	elected := make(chan context.Context, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: lock, LeaseDuration: deadline * 3 / 2, RenewDeadline: deadline, RetryPeriod: retryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(leading context.Context) { elected <- leading },
			OnStoppedLeading: func() {},
		},
	})
	if err != nil {
		return err
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		elector.Run(ctx)
	}()
	select {
	case <-ended:
	case leading := <-elected:
		lock.leading.Store(true)
		work(lock.tenure.Bind(leading))
		<-ended
		lock.leading.Store(false)
	}
	return nil
}

// processIdentity names this process as a runner. If the lease was left by a dead
// process on this very host, it is taken over at once instead of being waited out.
func processIdentity(ctx context.Context, c *cluster.Cluster) (string, error) {
	prefix, err := identityPrefix()
	if err != nil {
		return "", err
	}
	identity := fmt.Sprintf("%s%d (%s)", prefix, os.Getpid(), rand.String(4))
	lease, err := kube.Find[coordinationv1.Lease](ctx, c.Live, names.Namespace, names.RunnerLease)
	if err != nil {
		return "", err
	}
	process, here := strings.CutPrefix(kube.Holder(lease), prefix)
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

// identityPrefix begins the identity of every cnoctl on this host.
func identityPrefix() (string, error) {
	host, err := os.Hostname()
	return fmt.Sprintf("cnoctl on %s, pid ", host), err
}

// IsThisProcess reports whether a holder of the runner's lease is this very process.
func IsThisProcess(holder string) bool {
	prefix, err := identityPrefix()
	return err == nil && strings.HasPrefix(holder, fmt.Sprintf("%s%d ", prefix, os.Getpid()))
}
