//go:build linux

package kubelet

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/test/dataplane/machine"
)

// eagerPeriod replaces the period of a readiness probe while it fails. A rollout then moves on at the
// first moment at which a real kubelet could have let it, which is both quicker and harder on the network.
const eagerPeriod = time.Second

func (c *container) watchReadiness(ctx context.Context, process *machine.Container) {
	probe, k := c.ReadinessProbe, c.pod.kubelet
	if probe == nil {
		return
	}
	ready, failures := false, int32(0)
	for pause := time.Duration(probe.InitialDelaySeconds) * time.Second; sleep(ctx, pause); {
		was := ready
		if err := c.probe(ctx, process, probe); err == nil {
			ready, failures = true, 0
		} else if failures++; failures >= probe.FailureThreshold && ctx.Err() == nil {
			ready = false
		}
		if ready != was {
			c.pod.logf("%s is ready: %t", c.Name, ready)
			c.update(func(s *corev1.ContainerStatus) { s.Ready = ready })
		}
		if pause = k.scaled(eagerPeriod); ready {
			pause = k.seconds(probe.PeriodSeconds)
		}
	}
}

func (c *container) watchLiveness(ctx context.Context, process *machine.Container, kill func()) {
	probe, k := c.LivenessProbe, c.pod.kubelet
	if probe == nil {
		return
	}
	failures := int32(0)
	for pause := k.seconds(probe.InitialDelaySeconds); sleep(ctx, pause); pause = k.seconds(probe.PeriodSeconds) {
		if err := c.probe(ctx, process, probe); err == nil {
			failures = 0
		} else if failures++; failures >= probe.FailureThreshold {
			c.pod.logf("%s is not alive: %v", c.Name, err)
			kill()
		}
	}
}

func (c *container) probe(ctx context.Context, process *machine.Container, probe *corev1.Probe) error {
	ctx, cancel := context.WithTimeout(ctx, c.pod.kubelet.seconds(probe.TimeoutSeconds))
	defer cancel()
	// Unlike a hook, a probe has references to variables expanded, though only to those with a plain value.
	values := map[string]string{}
	for _, variable := range c.Env {
		values[variable.Name] = variable.Value
	}
	_, err := process.Exec(ctx, expandAll(probe.Exec.Command, values)...)
	return err
}
