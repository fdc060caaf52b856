//go:build linux

package kubelet

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/test/dataplane/machine"
)

const (
	// backOff is the pause before each restart but the first.
	backOff = 5 * time.Second
	// leastGrace is what the kubelet gives any container between SIGTERM and SIGKILL.
	leastGrace = 2 * time.Second
	// The kubelet keeps this much of a termination message, or of the log in its place.
	messageBytes, logTailBytes = 4096, 2048
)

// container is one container of a pod, through all its restarts.
type container struct {
	corev1.Container
	pod    *pod
	isInit bool
	status corev1.ContainerStatus
}

func newContainer(p *pod, spec corev1.Container, isInit bool) *container {
	status := corev1.ContainerStatus{Name: spec.Name, Image: spec.Image, State: waiting("ContainerCreating", "")}
	return &container{Container: spec, pod: p, isInit: isInit, status: status}
}

func (c *container) update(change func(*corev1.ContainerStatus)) {
	c.pod.mu.Lock()
	defer c.pod.mu.Unlock()
	change(&c.status)
	c.pod.touch()
}

// supervise runs the container as often as the pod's policy says, and reports whether it ended well.
// It calls started once the container has started, or has failed to.
func (c *container) supervise(ctx context.Context, started func()) bool {
	defer started()
	p, k := c.pod, c.pod.kubelet
	for restarts := int32(0); p.life.Err() == nil; restarts++ {
		var process *machine.Container
		start := func() (err error) {
			if process, err = c.start(); err != nil {
				started()
				c.update(func(s *corev1.ContainerStatus) { s.State = waiting("CreateContainerError", err.Error()) })
			}
			return err
		}
		if !k.persist(p.life, p.Name+": starting "+c.Name, start) {
			break
		}
		if c.follow(ctx, process, started); ctx.Err() != nil {
			break
		}
		ended := corev1.ContainerState{Terminated: c.outcome(process.ExitCode())}
		p.logf("%s exited with %d", c.Name, process.ExitCode())
		if p.life.Err() != nil || !c.restartsAfter(process.ExitCode()) {
			c.update(func(s *corev1.ContainerStatus) { s.Ready, s.State = false, ended })
			return process.ExitCode() == 0
		}
		c.update(func(s *corev1.ContainerStatus) {
			s.Ready, s.RestartCount, s.LastTerminationState, s.State = false, restarts+1, ended, waiting("CrashLoopBackOff", "")
		})
		if restarts > 0 {
			sleep(p.life, backOff)
		}
	}
	return false
}

func (c *container) restartsAfter(exitCode int) bool {
	policy := c.pod.Spec.RestartPolicy
	if exitCode != 0 {
		return policy != corev1.RestartPolicyNever
	}
	return policy == corev1.RestartPolicyAlways && !c.isInit
}

func (c *container) logFile() string {
	return filepath.Join(c.pod.kubelet.LogDir, c.pod.Name+"_"+c.Name+".log")
}

func (c *container) messageFile() string { return filepath.Join(c.pod.dir(), "containers", c.Name) }

func (c *container) start() (*machine.Container, error) {
	host := c.pod.kubelet.Host
	spec, err := c.runtimeSpec()
	if err != nil {
		return nil, err
	}
	clearMessage := func() error { return machine.WriteFile(c.messageFile(), nil, 0o666) }
	if err := host.Do(clearMessage, func() error { return os.Chmod(c.messageFile(), 0o666) }); err != nil {
		return nil, err
	}
	if spec.Log, err = os.OpenFile(c.logFile(), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644); err != nil {
		return nil, err
	}
	process, err := host.StartContainer(spec)
	return process, errors.Join(err, spec.Log.Close())
}

// follow runs a container's hooks and probes. It returns when the container has ended, or the kubelet stops.
func (c *container) follow(ctx context.Context, process *machine.Container, started func()) {
	p := c.pod
	p.logf("%s started", c.Name)
	healthy, fail := context.WithCancel(p.life)
	var probes sync.WaitGroup
	defer probes.Wait()
	defer fail()
	if hooks := c.Lifecycle; hooks != nil && !c.runHook(healthy, process, hooks.PostStart) {
		fail()
	}
	started()
	if healthy.Err() == nil {
		c.update(func(s *corev1.ContainerStatus) { s.State, s.Ready = running(), c.ReadinessProbe == nil && !c.isInit })
		probes.Go(func() { c.watchReadiness(healthy, process) })
		probes.Go(func() { c.watchLiveness(healthy, process, fail) })
	}
	select {
	case <-process.Done():
	case <-healthy.Done():
		if ctx.Err() == nil {
			c.terminate(ctx, process)
		}
	}
}

// runHook reports whether the hook, if there is one, succeeded.
func (c *container) runHook(ctx context.Context, process *machine.Container, hook *corev1.LifecycleHandler) bool {
	if hook == nil {
		return true
	}
	_, err := process.Exec(ctx, hook.Exec.Command...)
	if err != nil {
		c.pod.logf("a hook of %s failed: %v", c.Name, err)
	}
	return err == nil
}

func (c *container) terminate(ctx context.Context, process *machine.Container) {
	p, k := c.pod, c.pod.kubelet
	seconds := *p.Spec.TerminationGracePeriodSeconds
	if p.life.Err() != nil {
		seconds = p.graceSeconds.Load()
	}
	grace, cancel := context.WithTimeout(ctx, k.scaled(max(time.Duration(seconds)*time.Second, leastGrace)))
	defer cancel()
	if c.Lifecycle != nil {
		c.runHook(grace, process, c.Lifecycle.PreStop)
	}
	process.Signal(syscall.SIGTERM)
	select {
	case <-process.Done():
	case <-grace.Done():
		p.logf("%s outlasted its grace of %d s", c.Name, seconds)
		process.Signal(syscall.SIGKILL)
	}
}

func (c *container) outcome(exitCode int) *corev1.ContainerStateTerminated {
	outcome := &corev1.ContainerStateTerminated{ExitCode: int32(exitCode), Reason: "Completed", FinishedAt: metav1.Now().Rfc3339Copy()}
	var message []byte
	_ = c.pod.kubelet.Host.Do(func() (err error) { message, err = os.ReadFile(c.messageFile()); return err }) // it need leave none
	limit := messageBytes
	if exitCode != 0 {
		outcome.Reason = "Error"
		if len(message) == 0 && c.TerminationMessagePolicy == corev1.TerminationMessageFallbackToLogsOnError {
			message, _ = os.ReadFile(c.logFile())
			limit = logTailBytes
		}
	}
	outcome.Message = string(message[max(0, len(message)-limit):])
	return outcome
}
