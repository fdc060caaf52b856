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
)

func main() {
	// The libraries' logs would tear the progress display; errors that matter are returned.
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	env := cli.Env{Program: os.Args[0], In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Getenv: os.Getenv}
	ctx := signals.SetupSignalHandler()
	// A dropped SSH session cleans up as Ctrl-C does, unless nohup has asked otherwise.
	if !signal.Ignored(syscall.SIGHUP) {
		ctx, _ = signal.NotifyContext(ctx, syscall.SIGHUP)
	}
	os.Exit(cli.Execute(ctx, env, os.Args[1:]))
}
