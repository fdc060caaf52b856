#!/bin/bash
# Starts the cluster manager. Arguments go to ovnkube.
# shellcheck source=../../operand/common.sh
source "${BASH_SOURCE[0]%/*}/common.sh" || exit
load_overrides _master
# shellcheck source=ovnkube.sh
source "${BASH_SOURCE[0]%/*}/ovnkube.sh"

exec ovnkube "--init-cluster-manager=$K8S_NODE" "${flags[@]}" "$@"
