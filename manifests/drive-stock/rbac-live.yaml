# Generated from internal/access by make docs.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cnoctl-runner
  namespace: openshift-ovn-kubernetes
rules:
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cnoctl-runner
  namespace: openshift-ovn-kubernetes
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: cnoctl-runner
subjects:
- kind: ServiceAccount
  name: cnoctl-runner
  namespace: cnoctl
