#!/bin/bash
# Usage: CERTIFICATE-DIRECTORY COMMAND... Runs the command once the certificate is there.
set -eu
certs=$1
shift
trap 'exit 0' TERM
[[ -s $certs/tls.crt ]] || echo "waiting for the serving certificate in $certs" >&2
until [[ -s $certs/tls.crt && -s $certs/tls.key ]]; do
  sleep 5 &
  wait $!
done
exec "$@"
