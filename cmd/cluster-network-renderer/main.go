// Command cluster-network-renderer writes the objects that a network configuration deploys.
package main

import (
	"context"
	"os"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/cli/offline"
)

func main() {
	env := command.Env{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Getenv: os.Getenv}
	os.Exit(offline.ExecuteRenderer(context.Background(), env, os.Args[1:]))
}
