apiVersion: v1
kind: ServiceAccount
metadata: {name: operator, namespace: example-plugin}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: example-plugin-operator}
rules:
  - {apiGroups: [config.openshift.io], resources: [networks], verbs: [get, list, watch]}
  - {apiGroups: [config.openshift.io], resources: [networks], resourceNames: [cluster], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: example-plugin-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: example-plugin-operator}
subjects:
  - {kind: ServiceAccount, name: operator, namespace: example-plugin}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: operator, namespace: example-plugin}
rules:
  - {apiGroups: [apps], resources: [daemonsets], verbs: [get, list, watch, create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: operator, namespace: example-plugin}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: operator}
subjects:
  - {kind: ServiceAccount, name: operator, namespace: example-plugin}
