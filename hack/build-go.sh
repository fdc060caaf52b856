#!/usr/bin/env bash
# Builds the programs into _output/OS/ARCH/, such as _output/linux/amd64/.
#
#   GOOS, GOARCH   the target; this machine by default
#   OUTPUT         another folder, absolute or from the repository's root
#   VERSION        what the programs report; git's description by default
set -euo pipefail
cd "$(dirname "$0")/.."

output=${OUTPUT:-_output/$(go env GOOS)/$(go env GOARCH)}
version=${VERSION:-$(git describe --always --dirty 2>/dev/null || true)}

go build -ldflags "-X github.com/cnoctl/cnoctl/internal/release/version.stamp=$version" -o "$output/" ./cmd/...
echo "Built the programs in $output/" >&2
