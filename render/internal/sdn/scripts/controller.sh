#!/bin/bash
# Starts OpenShiftSDN's controller. Arguments go to it.
# shellcheck source=../../operand/common.sh
source "${BASH_SOURCE[0]%/*}/common.sh" || exit

load_overrides _master

exec openshift-sdn-controller "--node-name=$K8S_NODE" "--v=${OPENSHIFT_SDN_LOG_LEVEL:-2}" "$@"
