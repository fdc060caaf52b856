#!/bin/bash
# Copies the policy audit log to standard output, and rotates it.
# shellcheck source=../../operand/common.sh
source "${BASH_SOURCE[0]%/*}/common.sh" || exit
shopt -s nullglob

run_dir=$root/var/run/ovn
stem=$root/var/log/ovn/acl-audit-log

rotate() {
  [[ -f $stem.log ]] || return 0
  (($(stat -c %s "$stem.log") > MAX_FILE_MEGABYTES * 1000000)) || return 0
  mv "$stem.log" "$stem.$(date -u +%FT%H-%M-%SZ).log"
  # If ovn-controller is restarting, it opens a new file anyway.
  ovs-appctl -t "$run_dir/ovn-controller.$(cat "$run_dir/ovn-controller.pid").ctl" vlog/reopen ||
    log "ovn-controller did not reopen its log"
}

# The names sort by age.
delete_oldest() {
  local rotated=("$stem".*.log) i
  for ((i = 0; i < ${#rotated[@]} - MAX_LOG_FILES; i++)); do
    rm -f "${rotated[i]}"
  done
}

retry 60 1 test -s "$run_dir/ovn-controller.pid" || die "ovn-controller has not started"

trap 'exit 0' TERM INT
tail -F --pid=$$ "$stem.log" &
while true; do
  rotate
  delete_oldest
  sleep 30 &
  wait $!
done
