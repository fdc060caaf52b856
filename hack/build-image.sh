#!/usr/bin/env bash
# Builds the operator's image, and prints its name. Arguments go to the builder.
#
#   BUILDCMD   "podman build" by default; "docker build" and "buildah bud" take the same flags
#   REPO       localhost/cluster-network-operator by default
#   VERSION    the tag, and what the programs report; git's description by default
set -euo pipefail
cd "$(dirname "$0")/.."

read -ra build <<<"${BUILDCMD:-podman build}"
if ! command -v "${build[0]}" >/dev/null; then
	echo "$0: ${build[0]} is not installed; name a builder, as in BUILDCMD='docker build'" >&2
	exit 1
fi
if ((${#build[@]} == 1)); then
	build+=(build)
fi
version=${VERSION:-$(git describe --always --dirty 2>/dev/null || echo latest)}
image=${REPO:-localhost/cluster-network-operator}:$version

"${build[@]}" --file Containerfile --build-arg "VERSION=$version" --tag "$image" "$@" . >&2
echo "$image"
