#!/bin/bash
# Usage: drop-icmp.sh NAMESPACE SELECTOR [KUBECTL-FLAG...]
# shellcheck source=../../operand/common.sh
source "${BASH_SOURCE[0]%/*}/common.sh" || exit

# On Azure, "fragmentation needed" from a node would make its peers lower the
# path MTU to it. This drops those from each host that runs a selected pod.
follow_hosts() {
  local address
  nft -f - <<'RULES'
add table ip ovn_drop_icmp
delete table ip ovn_drop_icmp
table ip ovn_drop_icmp {
  set nodes { type ipv4_addr; }
  chain input {
    type filter hook input priority filter; policy accept;
    ip saddr @nodes icmp type destination-unreachable icmp code frag-needed drop
  }
}
RULES
  # The server ends each watch in time. The next one lists every host again.
  while true; do
    while read -r address; do
      if [[ $address =~ ^[0-9.]+$ ]]; then
        nft add element ip ovn_drop_icmp nodes "{ $address }"
      fi
    done < <(kubectl get pods -n "$1" -l "$2" --watch -o 'jsonpath={.status.hostIP}{"\n"}' "${@:3}")
    sleep 5
  done
}

supervise true follow_hosts "$@"
