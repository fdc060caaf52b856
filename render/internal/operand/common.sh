# shellcheck shell=bash
# Sourced first by every script.
set -euo pipefail

# Prefix of every absolute path. Empty in a pod; tests point it at a scratch tree.
root=${SCRIPT_ROOT:-}

log() {
  printf '%(%FT%T%z)T %s\n' -1 "$*" >&2
}

die() {
  log "$@"
  exit 1
}

# retry TRIES PAUSE COMMAND...: runs the command until it succeeds.
retry() {
  local tries=$1 pause=$2
  shift 2
  until "$@"; do
    ((--tries > 0)) || return 1
    sleep "$pause"
  done
}

# load_overrides KEY...: exports the assignments under those keys of the
# administrator's env-overrides ConfigMap. A later key wins.
load_overrides() {
  local key text
  for key; do
    [[ -f $root/env/$key ]] || continue
    set -a +u
    text=$(<"$root/env/$key")
    eval "${text//$'\r'/}"
    set +a -u
  done
}

# supervise STOP COMMAND...: runs the command, and the function STOP on TERM.
# It is a child because bash holds a trap back while a foreground command runs.
supervise() {
  local stop=$1
  shift
  # shellcheck disable=SC2064 # $stop is local, so it is expanded now.
  trap "$stop; exit 0" TERM INT
  "$@" &
  wait $!
}

# on_host COMMAND...: needs a privileged container in the host's PID namespace.
on_host() {
  chroot /proc/1/root "$@"
}
