#!/usr/bin/env bash
# Unpacks Debian's emulator, kernel and IPsec programs into the cache, and prints where.
# Installing them would start an IKE daemon on this machine, and offer it a new kernel.
set -euo pipefail

dir=${XDG_CACHE_HOME:-$HOME/.cache}/cnoctl/tools/guest

# missing PACKAGE...: prints the packages, and the libraries they need that this machine lacks or has too old.
missing() {
	printf '%s\n' "$@"
	apt-get install --simulate --no-install-recommends "$@" | sed -n '/-dev /d; s/^Inst \(lib[^ ]*\) .*/\1/p'
}

# unpack FOLDER PACKAGE...
unpack() (
	mkdir -p "$1/usr"
	cd "$1"
	apt-get download "${@:2}" >&2
	for file in *.deb; do dpkg -x "$file" . && rm "$file"; done
	# Debian links these into /usr, but some packages still name them.
	for top in bin sbin lib; do
		if [[ -d $top ]]; then cp -al "$top" usr && rm -r "$top"; fi
	done
)

# shellcheck disable=SC2046 # a package's name is one word
if [[ ! -d $dir ]]; then
	rm -rf "$dir.new"
	apt-cache show libreswan >/dev/null 2>&1 || apt-get update >&2
	kernel=$(apt-cache depends linux-image-amd64 | sed -n 's/^ *Depends: //p')
	unpack "$dir.new/emulator" $(missing qemu-system-x86 qemu-system-common qemu-system-data seabios busybox-static)
	unpack "$dir.new/kernel" "$kernel" kmod libkmod2
	# The monitor's package asks for strongSwan, which it does not need beside Libreswan.
	unpack "$dir.new/ipsec" $(missing libreswan python3-sortedcontainers) openvswitch-ipsec python3-openvswitch
	ln -s kmod "$dir.new/kernel/usr/bin/depmod"
	"$dir.new/kernel/usr/bin/depmod" -b "$dir.new/kernel/usr" "${kernel#linux-image-}"
	mv "$dir.new" "$dir"
fi
echo "$dir"
