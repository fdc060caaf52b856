#!/bin/bash
# Starts ovn-controller with only policy audit records in its log file. Arguments go to it.
# shellcheck source=../../operand/common.sh
source "${BASH_SOURCE[0]%/*}/common.sh" || exit
load_overrides "$K8S_NODE"

# Order matters: each acl_log setting refines the general one before it.
exec ovn-controller "unix:$root/var/run/openvswitch/db.sock" --no-chdir \
  "--pidfile=$root/var/run/ovn/ovn-controller.pid" \
  "--log-file=$root/var/log/ovn/acl-audit-log.log" \
  "$@" \
  -vfile:off "-vconsole:${OVN_LOG_LEVEL:-info}" \
  -vconsole:acl_log:off -vfile:acl_log:info -vsyslog:acl_log:info
