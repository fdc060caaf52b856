#!/bin/bash
# Installs the plugin and starts OpenShiftSDN on a node. Arguments go to it.
# shellcheck source=../../operand/common.sh
source "${BASH_SOURCE[0]%/*}/common.sh" || exit

load_overrides "$K8S_NODE"

alone() {
  ! socat -T 1 -u /dev/null "UNIX-CONNECT:$root/var/run/openshift-sdn/cniserver/socket" 2>/dev/null
}

install_plugin() {
  local from=$root/opt/cni/bin to=$root/cni-bin-dir name=openshift-sdn
  # The plugin runs on the host, and the image holds a build for each RHEL release.
  if [[ $(<"$root/host/etc/os-release") =~ platform:el([0-9]+) && -f $from/rhel${BASH_REMATCH[1]}/$name ]]; then
    from+=/rhel${BASH_REMATCH[1]}
  fi
  # Renamed into place, because the runtime may be running the old one.
  cp -f "$from/$name" "$to/.$name.new"
  mv -f "$to/.$name.new" "$to/$name"
}

retry 40 15 alone || die "another OpenShiftSDN process is still serving this node"
rm -f "$root/etc/cni/net.d/80-openshift-network.conf"
install_plugin

migration=$root/config-mtu-migration/mtu.yaml
if [[ -f $migration ]]; then
  set -- "$@" "--mtu-override=$migration"
fi
exec openshift-sdn-node "--node-name=$K8S_NODE" "--node-ip=$NODE_IP" "--v=${OPENSHIFT_SDN_LOG_LEVEL:-2}" "$@"
