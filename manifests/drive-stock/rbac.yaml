# Generated from internal/access by make docs.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cnoctl-runner
rules:
- apiGroups:
  - operator.openshift.io
  resources:
  - networks
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - config.openshift.io
  resources:
  - networks
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - config.openshift.io
  resources:
  - infrastructures
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - config.openshift.io
  resources:
  - clusteroperators
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - config.openshift.io
  resources:
  - clusterversions
  verbs:
  - get
- apiGroups:
  - config.openshift.io
  resources:
  - featuregates
  verbs:
  - get
- apiGroups:
  - config.openshift.io
  resources:
  - proxies
  verbs:
  - get
- apiGroups:
  - operator.openshift.io
  resources:
  - machineconfigurations
  verbs:
  - get
- apiGroups:
  - machineconfiguration.openshift.io
  resources:
  - machineconfigs
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - machineconfiguration.openshift.io
  resources:
  - machineconfigpools
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - machineconfiguration.openshift.io
  resources:
  - controllerconfigs
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - get
- apiGroups:
  - apps
  resources:
  - daemonsets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - operator.openshift.io
  resourceNames:
  - cluster
  resources:
  - networks
  verbs:
  - patch
- apiGroups:
  - operator.openshift.io
  resourceNames:
  - cluster
  resources:
  - networks/status
  verbs:
  - patch
- apiGroups:
  - config.openshift.io
  resourceNames:
  - cluster
  resources:
  - networks
  verbs:
  - patch
- apiGroups:
  - machineconfiguration.openshift.io
  resources:
  - machineconfigpools
  verbs:
  - patch
- apiGroups:
  - machineconfiguration.openshift.io
  resources:
  - machineconfigs
  verbs:
  - create
  - patch
  - delete
- apiGroups:
  - ""
  resourceNames:
  - ovnkube-config
  resources:
  - configmaps
  verbs:
  - get
- apiGroups:
  - k8s.cni.cncf.io
  resources:
  - network-attachment-definitions
  verbs:
  - list
- apiGroups:
  - config.openshift.io
  resources:
  - clusteroperators
  verbs:
  - create
- apiGroups:
  - config.openshift.io
  resourceNames:
  - cnoctl
  resources:
  - clusteroperators
  verbs:
  - delete
- apiGroups:
  - config.openshift.io
  resourceNames:
  - cnoctl
  resources:
  - clusteroperators/status
  verbs:
  - patch
- apiGroups:
  - authentication.k8s.io
  resources:
  - tokenreviews
  verbs:
  - create
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
- apiGroups:
  - cnoctl.io
  resources:
  - networkchanges
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - cnoctl.io
  resources:
  - networkchanges/status
  verbs:
  - update
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
  verbs:
  - list
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
- apiGroups:
  - k8s.cni.cncf.io
  resources:
  - network-attachment-definitions
  verbs:
  - list
- apiGroups:
  - k8s.ovn.org
  resources:
  - userdefinednetworks
  verbs:
  - list
- apiGroups:
  - k8s.ovn.org
  resources:
  - clusteruserdefinednetworks
  verbs:
  - list
- apiGroups:
  - kubevirt.io
  resources:
  - virtualmachineinstances
  verbs:
  - list
- apiGroups:
  - node.k8s.io
  resources:
  - runtimeclasses
  verbs:
  - list
- apiGroups:
  - nmstate.io
  resources:
  - nodenetworkconfigurationpolicies
  verbs:
  - list
- apiGroups:
  - autoscaling.openshift.io
  resources:
  - machineautoscalers
  verbs:
  - list
- apiGroups:
  - machine.openshift.io
  resources:
  - machinehealthchecks
  verbs:
  - list
- apiGroups:
  - nmstate.io
  resources:
  - nodenetworkstates
  verbs:
  - list
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - networkchanges.cnoctl.io
  resources:
  - customresourcedefinitions
  verbs:
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: cnoctl-runner
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: cnoctl-runner
subjects:
- kind: ServiceAccount
  name: cnoctl-runner
  namespace: cnoctl
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cnoctl-runner
  namespace: openshift-network-operator
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - create
- apiGroups:
  - ""
  resourceNames:
  - network-workflow-journal
  resources:
  - configmaps
  verbs:
  - patch
- apiGroups:
  - ""
  resourceNames:
  - applied-cluster
  resources:
  - configmaps
  verbs:
  - patch
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
- apiGroups:
  - ""
  resourceNames:
  - mtu
  resources:
  - configmaps
  verbs:
  - patch
- apiGroups:
  - ""
  resourceNames:
  - network-workflow-boots
  resources:
  - configmaps
  verbs:
  - patch
  - delete
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
- apiGroups:
  - coordination.k8s.io
  resourceNames:
  - cnoctl-runner
  resources:
  - leases
  verbs:
  - update
- apiGroups:
  - ""
  resourceNames:
  - applied-cluster
  resources:
  - configmaps
  verbs:
  - delete
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - create
  - list
  - delete
  - deletecollection
- apiGroups:
  - networking.k8s.io
  resources:
  - networkpolicies
  verbs:
  - create
  - get
  - list
  - deletecollection
- apiGroups:
  - batch
  resources:
  - jobs
  verbs:
  - create
  - patch
  - deletecollection
- apiGroups:
  - ""
  resourceNames:
  - network-workflow-changes
  resources:
  - configmaps
  verbs:
  - patch
- apiGroups:
  - coordination.k8s.io
  resourceNames:
  - cnoctl-changes
  resources:
  - leases
  verbs:
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cnoctl-runner
  namespace: openshift-network-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: cnoctl-runner
subjects:
- kind: ServiceAccount
  name: cnoctl-runner
  namespace: cnoctl
