#!/bin/bash
# Keeps the files that the whereabouts plugin reads on this node, as the pod's token rotates.
# shellcheck source=../../operand/common.sh
source "${BASH_SOURCE[0]%/*}/common.sh" || exit

dir=$root/host/etc/cni/net.d/whereabouts.d
account=$root/var/run/secrets/kubernetes.io/serviceaccount

# put FILE TEXT: renames into place, because the plugin may read at any moment.
put() {
  [[ -f $dir/$1 && $(<"$dir/$1") == "$2" ]] && return
  printf '%s\n' "$2" >"$dir/.$1.new"
  mv -f "$dir/.$1.new" "$dir/$1"
  log "wrote $1"
}

umask 077
mkdir -p "$dir"
trap 'exit 0' TERM INT
while true; do
  authority=$(base64 -w0 "$account/ca.crt")
  token=$(<"$account/token")
  put nodename "$K8S_NODE"
  put whereabouts.conf "$(<"$root/etc/whereabouts/config/whereabouts.conf")"
  put whereabouts.kubeconfig "apiVersion: v1
kind: Config
current-context: node
contexts: [{name: node, context: {cluster: this, user: plugin, namespace: '$WHEREABOUTS_NAMESPACE'}}]
clusters: [{name: this, cluster: {server: '$API_SERVER', certificate-authority-data: '$authority'}}]
users: [{name: plugin, user: {token: '$token'}}]"
  sleep 60 &
  wait $!
done
