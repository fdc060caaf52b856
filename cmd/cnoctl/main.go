// Command cnoctl changes an OpenShift cluster's network through resumable workflows.
package main

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/cnoctl/cnoctl/internal/cli"
	"github.com/cnoctl/cnoctl/internal/cli/command"
)

func main() {
	// The libraries' logs would tear the progress display; errors that matter are returned.
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	ctx := signals.SetupSignalHandler()
	// A dropped SSH session cleans up as Ctrl-C does, unless nohup has asked otherwise.
	if !signal.Ignored(syscall.SIGHUP) {
		ctx, _ = signal.NotifyContext(ctx, syscall.SIGHUP)
	}
	ctx, pipes := watchPipes(ctx)
	env := command.Env{Program: os.Args[0], In: os.Stdin, Out: pipes.guard(os.Stdout), Err: pipes.guard(os.Stderr), Getenv: os.Getenv}
	code := cli.Execute(ctx, env, os.Args[1:])
	if pipes.broken.Load() {
		code = exitBrokenPipe
	}
	os.Exit(code)
}
