apiVersion: v1
kind: Namespace
metadata:
  name: openshift-network-operator
  labels:
    name: openshift-network-operator
    # Pods here start before OpenShift's own admission controllers do.
    openshift.io/run-level: "0"
    openshift.io/cluster-monitoring: "true"
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/audit: privileged
    pod-security.kubernetes.io/warn: privileged
  annotations:
    openshift.io/node-selector: ""
    workload.openshift.io/allowed: management
---
# Every pod here uses the host's network, which no policy affects.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: default-deny
  namespace: openshift-network-operator
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
