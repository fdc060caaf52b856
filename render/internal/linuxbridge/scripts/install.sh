#!/bin/bash
# Usage: HOST_DIRECTORY. Makes bridge and tuning available on the host, under those names and with cnv- before them.
# shellcheck source=../../operand/common.sh
source "${BASH_SOURCE[0]%/*}/common.sh" || exit

from=$root/usr/src/github.com/containernetworking/plugins/bin
to=$root/opt/cni/bin
# The links are followed on the host, where the directory may have another name.
on_host=$1

for name in bridge tuning; do
  if [[ -f $to/$name && ! -L $to/$name ]]; then
    ln -sfn "$on_host/$name" "$to/cnv-$name"
    log "kept the host's own $name"
    continue
  fi
  # Checked, then renamed into place, because the runtime may be running the old one.
  cp -f "$from/$name" "$to/.$name.new"
  wanted=$(<"$from/$name.checksum")
  found=$(sha256sum <"$to/.$name.new")
  [[ ${found:0:64} == "${wanted:0:64}" ]] || die "the copy of $name does not match its checksum"
  mv -f "$to/.$name.new" "$to/cnv-$name"
  ln -sfn "$on_host/cnv-$name" "$to/$name"
  log "installed $name"
done

supervise true sleep infinity
