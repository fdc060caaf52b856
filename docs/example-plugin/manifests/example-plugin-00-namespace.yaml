apiVersion: v1
kind: Namespace
metadata:
  name: example-plugin
  labels:
    # Security context constraints are not served until there is a pod network.
    openshift.io/run-level: "0"
    pod-security.kubernetes.io/enforce: privileged
