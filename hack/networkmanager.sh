#!/usr/bin/env bash
# Unpacks Debian's NetworkManager, Open vSwitch and dnsmasq into the cache, and prints where.
# Installing them would start them on this machine's own network.
set -euo pipefail

dir=${XDG_CACHE_HOME:-$HOME/.cache}/cnoctl/tools/networkmanager
packages=(network-manager openvswitch-switch openvswitch-common dnsmasq-base dbus-daemon libdbus-1-3)

if [[ ! -d $dir ]]; then
	mkdir -p "$dir.new"
	cd "$dir.new"
	apt-cache show network-manager >/dev/null 2>&1 || apt-get update >&2
	# Only the libraries that this machine lacks: an upgrade has the old version in brackets.
	mapfile -t libraries < <(apt-get install --simulate --no-install-recommends "${packages[@]}" |
		sed -n 's/^Inst \(lib[^ ]*\) (.*/\1/p')
	apt-get download "${packages[@]}" "${libraries[@]}" >&2
	for file in *.deb; do dpkg -x "$file" . && rm "$file"; done
	# Debian links /lib to /usr/lib, but some packages still name the former.
	if [[ -d lib ]]; then cp -a lib usr; fi
	mv "$dir.new" "$dir"
fi
echo "$dir"
