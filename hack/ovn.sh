#!/usr/bin/env bash
# Unpacks Debian's OVN, Open vSwitch, ip and ping into the cache, and prints where. Its bin/ runs them.
# Installing them would start them on this machine's own network.
set -euo pipefail

packages=(openvswitch-switch openvswitch-common ovn-central ovn-host ovn-common iproute2 iputils-ping)
programs=(ovsdb-tool ovsdb-server ovsdb-client ovs-vswitchd ovs-vsctl ovs-appctl ovn-northd ovn-controller ovn-nbctl ip ping)

# The folder is named after its contents, so a changed list unpacks afresh.
id=$(echo "${packages[*]} ${programs[*]}" | cksum | cut -d' ' -f1)
dir=${XDG_CACHE_HOME:-$HOME/.cache}/cnoctl/tools/ovn-$id

# Apt works with lists of its own and as if nothing were installed, so it needs no root,
# and the result does not depend on what this machine has.
own_apt() {
	apt-get -qq -o Dir::State::lists="$PWD/apt" -o Dir::Cache="$PWD/apt" -o Dir::State::status=/dev/null \
		-o APT::Sandbox::User="$(id -un)" -o Acquire::Retries=3 "$@"
}

unpack() {
	local libraries file
	mkdir -p apt/partial
	own_apt update
	# The C library must be the one that goes with this machine's loader.
	libraries=$(own_apt install --simulate --no-install-recommends "${packages[@]}" |
		awk '$1 == "Inst" && $2 ~ /^lib/ && $2 != "libc6" { print $2 }')
	# shellcheck disable=SC2086 # one word for each library
	own_apt download "${packages[@]}" $libraries
	for file in *.deb; do dpkg -x "$file" root; done
	rm -r apt ./*.deb
}

# wrap PROGRAM writes bin/PROGRAM, so that nothing but these programs sees the unpacked libraries.
wrap() {
	local program library libraries=
	program=$(find root -type f -name "$1" -perm -u+x -print -quit)
	if [[ -z $program ]]; then
		echo "$0: none of ${packages[*]} holds $1" >&2
		exit 1
	fi
	for library in root/{,usr/}lib/*-linux-gnu*; do libraries+=${libraries:+:}$dir/$library; done
	printf '#!/bin/bash\nLD_LIBRARY_PATH=%q exec %q "$@"\n' "$libraries" "$dir/$program" >"bin/$1"
	chmod +x "bin/$1"
}

if [[ ! -d $dir ]]; then
	if ! command -v apt-get >/dev/null; then
		echo "$0: apt-get is needed to fetch ${packages[*]}" >&2
		exit 1
	fi
	echo "Unpacking ${packages[*]} into $dir" >&2
	rm -rf "$dir.new"
	mkdir -p "$dir.new/bin"
	cd "$dir.new"
	unpack >&2
	for program in "${programs[@]}"; do wrap "$program"; done
	mv "$dir.new" "$dir"
fi
echo "$dir"
