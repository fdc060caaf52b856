#!/bin/bash
# Usage: identity.sh webhook|approver FLAG...
# shellcheck source=../../operand/common.sh
source "${BASH_SOURCE[0]%/*}/common.sh" || exit
load_overrides _master

flags=("--loglevel=$LOGLEVEL")
if [[ $1 == webhook ]]; then
  usage=$(ovnkube-identity --help 2>&1) || die "ovnkube-identity --help failed: $usage"
  # Older releases need this flag. Newer ones exit on it.
  if [[ $usage == *--enable-interconnect* ]]; then
    flags+=(--enable-interconnect)
  fi
fi

exec ovnkube-identity "${flags[@]}" "${@:2}"
