#!/usr/bin/env bash
# Installs a set of tools from conda-forge into the user's cache, once, and prints
# the folder that holds them.
#
#   hack/tools.sh test    kube-apiserver, etcd, kubectl, kube-proxy, CNI plugins, openssl, shellcheck
#   hack/tools.sh lint    golangci-lint, shellcheck
set -euo pipefail

case "${1:-}" in
test) packages=(kubernetes-server=1.34 kubernetes-client=1.34 etcd cni-plugins=1.3 openssl shellcheck) ;;
lint) packages=(golangci-lint=2.12 shellcheck) ;;
*)
	echo "usage: $0 test|lint" >&2
	exit 2
	;;
esac

# The folder is named after its packages, so a changed list installs afresh.
id=$(echo "${packages[*]}" | cksum | cut -d' ' -f1)
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/cnoctl/tools/$1-$id

# The marker is written last, so an interrupted installation is redone.
if [[ ! -e $prefix/.complete ]]; then
	if ! command -v micromamba >/dev/null; then
		echo "$0: micromamba is needed to install ${packages[*]}; see https://mamba.readthedocs.io" >&2
		exit 1
	fi
	echo "Installing ${packages[*]} into $prefix" >&2
	rm -rf "$prefix"
	micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}" >&2
	touch "$prefix/.complete"
fi
echo "$prefix/bin"
