// Command cluster-network-renderer writes the objects that a network configuration deploys.
package main

import (
	"context"
	"os"

	"github.com/cnoctl/cnoctl/internal/cli"
)

func main() {
	env := cli.Env{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Getenv: os.Getenv}
	os.Exit(cli.ExecuteRenderer(context.Background(), env, os.Args[1:]))
}
