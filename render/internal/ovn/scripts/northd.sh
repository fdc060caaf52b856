#!/bin/bash
# Runs ovn-northd, which finds both databases at their default sockets.
# shellcheck source=../../operand/common.sh
source "${BASH_SOURCE[0]%/*}/common.sh" || exit
load_overrides _master

stop() {
  OVN_MANAGE_OVSDB=no "$root/usr/share/ovn/scripts/ovn-ctl" stop_northd
}

supervise stop ovn-northd --no-chdir "--pidfile=$root/var/run/ovn/ovn-northd.pid" --n-threads=1 \
  -vfile:off "-vconsole:${OVN_LOG_LEVEL:-info}"
