#!/bin/bash
# Starts the DHCP daemon, which cannot listen where an earlier one left its socket.
# shellcheck source=../../operand/common.sh
source "${BASH_SOURCE[0]%/*}/common.sh" || exit

rm -f "$root/host/run/cni/dhcp.sock"
exec "$root/usr/src/plugins/bin/dhcp" daemon -hostprefix /host
