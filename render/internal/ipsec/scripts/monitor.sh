#!/bin/bash
# Usage: monitor.sh run|alive
# shellcheck source=../../operand/common.sh
source "${BASH_SOURCE[0]%/*}/common.sh" || exit

# ovs-monitor-ipsec turns Open vSwitch's tunnels into libreswan connections. A
# newer host has a unit for it; on an older one it runs in this container.
unit=openvswitch-ipsec
sysconfig=$root/etc/sysconfig/openvswitch
connections=/etc/ipsec.d/openshift.conf
nss=/var/lib/ipsec/nss
pidfile=$root/var/run/openvswitch/ovs-monitor-ipsec.pid
unit_options="--no-restart-ike-daemon --ovs-monitor-ipsec-options='--ipsec-conf=$connections"
unit_options+=" --root-ipsec-conf=/etc/ipsec.conf --ipsec-d=$nss --use-default-crypto'"

host_has_unit() {
  on_host systemctl cat "$unit.service" &>/dev/null
}

# A pod that is only being replaced must leave the kernel's state, or traffic
# stops. So this is true only on the word of the node's own database.
encryption_is_off() {
  [[ $(ovn-nbctl -t 3 "--db=unix:$root/var/run/ovn-ic/ovnnb_db.sock" get nb_global . ipsec) == false ]]
}

# The restart brings back the administrator's own tunnels, if there are any.
forget_tunnels() {
  rm -f "$root$connections"
  ip xfrm state flush
  ip xfrm policy flush
  on_host systemctl --no-block try-restart ipsec.service
}

run_on_host() {
  if ! grep -qF "$connections" "$sysconfig"; then
    sed -i "s|^OPTIONS=\"\(.*\)\"\$|OPTIONS=\"\1 $unit_options\"|" "$sysconfig"
    grep -qF "$connections" "$sysconfig" || die "$sysconfig has no OPTIONS=\"...\" line to add to"
  fi
  on_host systemctl enable --now "$unit"
  supervise stop_on_host on_host journalctl --follow --unit "$unit"
}

stop_on_host() {
  encryption_is_off || return 0
  on_host systemctl disable --now "$unit"
  sed -i "s| \?$unit_options||" "$sysconfig"
  forget_tunnels
}

run_here() {
  # The system's crypto policy would override the ciphers that the monitor asks for.
  local policy='^include /etc/crypto-policies/back-ends/libreswan.config'
  if grep -q "$policy" "$root/etc/ipsec.conf"; then
    sed -i "s|$policy|# &|" "$root/etc/ipsec.conf"
    on_host systemctl restart ipsec.service
  fi
  retry 300 1 test -e "$root/var/run/pluto/pluto.ctl" || die "libreswan has not started"
  # The monitor closes every possible descriptor each time it starts a child.
  ulimit -n 1024
  supervise stop_here "$root/usr/libexec/platform-python" "$root/usr/share/openvswitch/scripts/ovs-monitor-ipsec" \
    --ike-daemon=libreswan --no-restart-ike-daemon "--ipsec-conf=$connections" "--ipsec-d=$nss" \
    "--pidfile=$pidfile" --log-file --monitor "unix:$root/var/run/openvswitch/db.sock"
}

stop_here() {
  # A plain signal, because asking the monitor to exit takes the tunnels down.
  if [[ -s $pidfile ]]; then
    kill "$(<"$pidfile")" || log "the monitor had already stopped"
  fi
  encryption_is_off || return 0
  forget_tunnels
}

run() {
  retry 300 1 test -f "$root/cni-config/10-ovn-kubernetes.conf" || die "ovnkube-node is not ready on this node"
  pgrep -x pluto >/dev/null || die "libreswan is not running on the host; check ipsec.service and the IPsec MachineConfig"
  if host_has_unit; then
    run_on_host
  else
    run_here
  fi
}

alive() {
  if host_has_unit; then
    on_host systemctl is-active --quiet "$unit"
  else
    [[ -n $(ovs-appctl -t ovs-monitor-ipsec ipsec/status) ]]
  fi
}

case $1 in
  run) run ;;
  alive) alive ;;
  *) die "unknown action: $1" ;;
esac
