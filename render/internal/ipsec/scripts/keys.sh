#!/bin/bash
# Gives Open vSwitch a certificate for this node that lasts another six months.
# Arguments go to kubectl.
# shellcheck source=../../operand/common.sh
source "${BASH_SOURCE[0]%/*}/common.sh" || exit

dir=$root/var/lib/openvswitch/etc/keys
key=$dir/ipsec-privkey.pem
cert=$dir/ipsec-cert.pem
ca=$dir/ipsec-cacert.pem
bundle=$root/signer-ca/ca-bundle.crt
credentials=("$@")

# submit REQUEST: files the request and prints the name it was given.
submit() {
  # A label value is too short for a full node name.
  local host=${K8S_NODE%%.*}
  kubectl create -o name -f - "${credentials[@]}" <<CSR
{
  "apiVersion": "certificates.k8s.io/v1",
  "kind": "CertificateSigningRequest",
  "metadata": {"generateName": "ipsec-csr-$host-", "labels": {"k8s.ovn.org/ipsec-csr": "$host"}},
  "spec": {"request": "$1", "signerName": "network.openshift.io/signer", "usages": ["ipsec tunnel"]}
}
CSR
}

collect() {
  kubectl get "$1" -o 'jsonpath={.status.certificate}' "${credentials[@]}" | base64 -d >"$cert.new" && [[ -s $cert.new ]]
}

# The old key stays in use until the new one has its certificate.
renew() {
  local chassis request name
  retry 60 1 test -s "$bundle" || die "ConfigMap signer-ca has no ca-bundle.crt; the network operator must create it"
  if [[ -n ${NODE_CERTIFICATE:-} ]]; then
    retry 120 1 test -s "$root$NODE_CERTIFICATE" || die "ovnkube-node has no certificate on this node yet"
  fi
  # Peers know this node by its chassis ID.
  chassis=$(ovs-vsctl --retry -t 60 get Open_vSwitch . external-ids:system-id)
  chassis=${chassis//\"/}
  mkdir -p "$dir"
  umask 077
  openssl genrsa -out "$key.new" 2048
  request=$(openssl req -new -key "$key.new" -subj "/C=US/O=ovnkubernetes/OU=kind/CN=$chassis" \
    -addext "subjectAltName=DNS:$chassis" | base64 -w0)
  name=$(submit "$request")
  retry 60 1 collect "$name" || die "$name was not signed; see its conditions and the network operator's log"

  cp "$bundle" "$ca"
  # Interrupted from here on, the next start finds no certificate and renews again.
  rm -f "$cert"
  mv -f "$key.new" "$key"
  mv -f "$cert.new" "$cert"
}

renewed=false
if ! openssl x509 -noout -checkend 15770000 -in "$cert" &>/dev/null; then
  renew
  renewed=true
fi

ovs-vsctl --retry -t 60 set Open_vSwitch . \
  "other_config:certificate=$cert" "other_config:private_key=$key" "other_config:ca_cert=$ca"

# The paths are unchanged, so a running monitor would not notice the new files.
if $renewed && on_host systemctl is-active --quiet openvswitch-ipsec; then
  on_host systemctl restart openvswitch-ipsec
fi
