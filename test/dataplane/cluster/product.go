//go:build linux

package cluster

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

// Release is the version of the sandbox's cluster.
const Release = "4.22.0"

// commandLimit is enough for a workflow of three rounds of reboots.
const commandLimit = 10 * time.Minute

// Operate starts our operator, in place of any that runs, with variables such as RELEASE_VERSION.
func (l *Lab) Operate(variables map[string]string) {
	log := l.createLog("operator")
	l.ReplaceOperator(func(ctx context.Context, proxy *sandbox.Proxy, _ io.Writer) error {
		return errors.Join(h.NativeWith(variables)(ctx, proxy, log), log.Close())
	})
}

// Install has our operator install the network, and waits until pods can use it.
func (l *Lab) Install() {
	l.T.Helper()
	l.Operate(map[string]string{"RELEASE_VERSION": Release})
	l.AwaitInstalled()
}

// AwaitInstalled waits for whichever operator runs, and then starts the traffic pods.
func (l *Lab) AwaitInstalled() {
	l.T.Helper()
	l.AwaitRest()
	l.createTrafficPods()
	l.AwaitTraffic()
}

// AwaitRest waits until the operator has nothing under way, and every pod is ready or on its way out.
func (l *Lab) AwaitRest() {
	l.T.Helper()
	l.Await("the network is at rest", 4*time.Minute, func() bool {
		reported := l.Condition("Available").Status == "True" && l.Condition("Progressing").Status == "False"
		return reported && !slices.ContainsFunc(l.Pods(), func(pod corev1.Pod) bool { return pod.DeletionTimestamp == nil && !isReady(&pod) })
	})
}

// Start starts the real cnoctl with the words of a line, and does not wait.
func (l *Lab) Start(line string) *h.Running {
	return h.Launch(l.T, nil, l.options.Cnoctl, append(strings.Fields(line), "--kubeconfig", l.CLIProxy.Kubeconfig)...)
}

// Finish waits for a command, and keeps its output among the logs.
func (l *Lab) Finish(command *h.Running) h.Result {
	l.T.Helper()
	log := l.createLog("cnoctl")
	defer func() {
		_, err := log.WriteString(command.Stderr.String() + command.Stdout.String() + "\n")
		h.Must(l.T, errors.Join(err, log.Close()))
	}()
	l.Await("cnoctl ends", commandLimit, command.Ended)
	return command.Wait()
}

// Run runs the real cnoctl with the words of a line.
func (l *Lab) Run(line string) h.Result {
	l.T.Helper()
	return l.Finish(l.Start(line))
}
