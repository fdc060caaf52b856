package main

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
)

type platform struct{ os, arch string }

func (p platform) String() string { return p.os + "/" + p.arch }

// parsePlatforms reads names such as linux/amd64. None means all that are released. Their order does not matter.
func parsePlatforms(names []string) ([]platform, error) {
	if len(names) == 0 {
		names = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}
	}
	var platforms []platform
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		goos, goarch, _ := strings.Cut(name, "/")
		if goos == "" || goarch == "" {
			return nil, fmt.Errorf("%q is not a platform such as linux/amd64", name)
		}
		platforms = append(platforms, platform{goos, goarch})
	}
	return platforms, nil
}

// runGo runs the go command in dir, for static programs of this platform, and returns its output.
func (p platform) runGo(ctx context.Context, dir string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = append(cmd.Environ(), "GOOS="+p.os, "GOARCH="+p.arch, "CGO_ENABLED=0")
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w\n%s", args[0], err, &stderr)
	}
	return output, nil
}
