#!/bin/bash
# Usage: UPLINK < CNI-CONFIG. Prints what the macvlan plugin answers when it
# attaches a pod. The switch, the pod and the node are private network
# namespaces, each held by one level of this script.
set -euo pipefail
here=/proc/$$/ns/net
case ${LEVEL:-} in
'') LEVEL=switch unshare --user --map-root-user --net bash "$0" "$@" ;;
switch) SWITCH=$here LEVEL=pod unshare --net bash "$0" "$@" ;;
pod) POD=$here LEVEL=node unshare --net bash "$0" "$@" ;;
node)
  CNI_NETNS=$here CNI_IFNAME=$1 nsenter "--net=$SWITCH" "$CNI_PATH/bridge" >&2 <<<'{"cniVersion": "0.3.1", "name": "uplink",
    "type": "bridge", "ipam": {"type": "static", "addresses": [{"address": "203.0.113.2/24"}], "routes": [{"dst": "0.0.0.0/0", "gw": "203.0.113.1"}]}}'
  CNI_NETNS=$POD CNI_IFNAME=net1 "$CNI_PATH/macvlan"
  ;;
esac
