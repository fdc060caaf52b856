#!/bin/bash
# Usage: database.sh nb|sb run|configure|ready
# shellcheck source=../../operand/common.sh
source "${BASH_SOURCE[0]%/*}/common.sh" || exit

db=$1
base=$root/var/run/ovn/ovn${db}_db
ovn_ctl=$root/usr/share/ovn/scripts/ovn-ctl
standard_geneve_port=6081

stop() {
  "$ovn_ctl" "stop_${db}_ovsdb"
  rm -f "$base.pid"
}

run() {
  load_overrides _master
  if [[ $db == nb ]]; then
    load_overrides "$K8S_NODE"
  fi
  # A stale file could name some other host process, and pass for a running server.
  rm -f "$base.pid"
  supervise stop "$ovn_ctl" --no-monitor "--db-$db-sock=$base.sock" \
    "--ovn-$db-log=-vconsole:${OVN_LOG_LEVEL:-info} -vfile:off" "run_${db}_ovsdb"
}

configure() {
  retry 60 2 "ovn-${db}ctl" -t 5 "--inactivity-probe=$INACTIVITY_PROBE" set-connection "punix:$base.sock" ||
    die "the $db database did not accept its connection settings"
  if [[ $db == nb ]]; then
    configure_northbound
  else
    retry 20 2 move_tunnels || die "the sb database did not accept the Geneve port"
  fi
}

# ovnkube gives a tunnel its port only when it first hears of the other node, and the database outlives the pod.
# Like ovnkube, this leaves the standard port unsaid.
move_tunnels() {
  local tunnels tunnel edits=()
  tunnels=$(ovn-sbctl -t 5 --bare --columns=_uuid find encap type=geneve) || return
  for tunnel in $tunnels; do
    if [[ $GENEVE_PORT == "$standard_geneve_port" ]]; then
      edits+=(-- remove encap "$tunnel" options dst_port)
    else
      edits+=(-- set encap "$tunnel" "options:dst_port=$GENEVE_PORT")
    fi
  done
  ((${#edits[@]} == 0)) || ovn-sbctl -t 5 "${edits[@]}"
}

configure_northbound() {
  local conntrack=(remove nb_global . options use_ct_inv_match)
  if [[ $ALLOW_INVALID_CONNTRACK == true ]]; then
    conntrack=(set nb_global . options:use_ct_inv_match=false)
  fi
  # The name is the node's zone. ovnkube does not start if the two differ.
  retry 20 2 ovn-nbctl -t 5 set nb_global . "name=$K8S_NODE" "options:name=$K8S_NODE" \
    options:northd_probe_interval=10000 options:northd-backoff-interval-ms=300 \
    "ipsec=$IPSEC" "options:ipsec_encapsulation=$IPSEC_ENCAPSULATION" -- "${conntrack[@]}" ||
    die "the nb database did not accept its global settings"
}

ready() {
  [[ $(ovn-appctl -t "$base.ctl" ovsdb-server/sync-status) == *"state: active"* ]]
}

case $2 in
  run) run ;;
  configure) configure ;;
  ready) ready ;;
  *) die "unknown action: $2" ;;
esac
