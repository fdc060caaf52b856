data:
  applied: "null"
  journal: '{"version":1,"workflows":[{"version":1,"id":"a1-40e560","sequence":1,"revision":2,"kind":"AddonsInstall","phase":"Validating","step":1,"requestedBy":"an
    edit","approved":true,"basis":"NetworkAddonsConfig//cluster/0/1","plan":{"kind":"AddonsInstall","summary":"Deploy
    kubeMacPool","to":{"spec":{"kubeMacPool":{"rangeStart":"02:c8:a9:00:00:00","rangeEnd":"02:c8:a9:ff:ff:ff"},"imagePullPolicy":"IfNotPresent","selfSignConfiguration":{"caRotateInterval":"48h","caOverlapInterval":"24h","certRotateInterval":"24h","certOverlapInterval":"12h"}},"release":{"version":"1","images":{"multus":"ghcr.io/k8snetworkplumbingwg/multus-cni@sha256:2b9671447f3ea4e7e56730843dbf59445b9307246f393b61386b896d56ae51c9","linuxBridge":"quay.io/kubevirt/cni-default-plugins@sha256:976a24392c2a096c38c2663d234b2d3131f5c24558889196d30b9ac1b6716788","bridgeMarker":"quay.io/kubevirt/bridge-marker@sha256:f9611ec10bb4aec44b0ec19f9b9d748a36255c089a1f59bc76e5fc37acc0fed2","ovs":"ghcr.io/k8snetworkplumbingwg/ovs-cni-plugin@sha256:435f374b434b3bc70a5cfaba0011fdcf5f433d96b98b06d29306cbd8db3a8c21","kubeMacPool":"quay.io/kubevirt/kubemacpool@sha256:d009c4829af2a3b46f70d54687075aa401d216c27fd965f24c0c5b7b3b7d92c7","nmstate":"quay.io/nmstate/kubernetes-nmstate-handler@sha256:82a795539b52feb947b1dd17ac035efe47bb6096c1527072f1ae6b1fbf5fa1d2"}},"macRange":{"rangeStart":"02:c8:a9:00:00:00","rangeEnd":"02:c8:a9:ff:ff:ff"}},"objects":{"created":["ClusterRole
    kubemacpool-manager-role","ClusterRoleBinding kubemacpool-manager-rolebinding","ConfigMap
    cluster-network-addons/kubemacpool-mac-range-config","Deployment cluster-network-addons/kubemacpool-cert-manager","Deployment
    cluster-network-addons/kubemacpool-mac-controller-manager","MutatingWebhookConfiguration
    kubemacpool-mutator","Service cluster-network-addons/kubemacpool-service","ServiceAccount
    cluster-network-addons/kubemacpool-sa"],"changed":[],"deleted":[],"restarted":[]}},"createdAt":"2026-12-25T20:34:46.229Z","phaseSince":"2026-12-25T20:34:46.231Z","progressedAt":"2026-12-25T20:34:46.231Z","timings":[{"step":1,"phase":"Pending","seconds":0.002}]}]}'
metadata:
  annotations:
    cnoctl.io/applied-version: "1"
  name: network-addons-workflow
  namespace: cluster-network-addons
