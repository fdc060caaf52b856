# shellcheck shell=bash
# Builds the flags that differ between ovnkube releases. An unknown flag is fatal.

usage=$(ovnkube --help 2>&1) || die "ovnkube --help failed: $usage"

has_flag() {
  [[ $usage =~ (^|[[:space:]])--$1([[:space:],=]|$) ]]
}

# The oldest releases list neither name, so the older one is the fallback.
add_transit_flag() {
  local name=cluster-manager-$1-transit-subnet subnet=$2
  [[ -n $subnet ]] || return 0
  has_flag "$name" || name=cluster-manager-$1-transit-switch-subnet
  flags+=("--$name=$subnet")
}

flags=("--loglevel=${OVN_KUBE_LOG_LEVEL:-4}")
add_transit_flag v4 "${TRANSIT_SUBNET_V4:-}"
add_transit_flag v6 "${TRANSIT_SUBNET_V6:-}"
