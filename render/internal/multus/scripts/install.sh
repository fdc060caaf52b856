#!/bin/bash
# Usage: DIRECTORY [COMMAND...]. Installs the plugins in the directory on the host, then runs the command.
# shellcheck source=../../operand/common.sh
source "${BASH_SOURCE[0]%/*}/common.sh" || exit

from=$root$1
to=$root/host/opt/cni/bin
shift

# The plugins run on the host, and some images hold a build for each RHEL release.
if [[ $(<"$root/host/etc/os-release") =~ platform:el([0-9]+) ]]; then
  for build in "${from%/bin}/rhel${BASH_REMATCH[1]}/bin" "$from/rhel${BASH_REMATCH[1]}"; do
    if [[ -d $build ]]; then
      from=$build
      break
    fi
  done
fi

installed=0
for plugin in "$from"/*; do
  [[ -f $plugin ]] || continue
  name=${plugin##*/}
  # Renamed into place, because the runtime may be running the old one.
  cp -f "$plugin" "$to/.$name.new"
  mv -f "$to/.$name.new" "$to/$name"
  ((++installed))
done
((installed > 0)) || die "found no plugin in $from"
log "installed $installed files from $from"

exec "$@"
