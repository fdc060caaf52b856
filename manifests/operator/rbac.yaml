# Generated from internal/access by make docs.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: cluster-network-operator
  namespace: openshift-network-operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cnoctl-operator
rules:
- apiGroups:
  - operator.openshift.io
  resources:
  - networks
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
- apiGroups:
  - operator.openshift.io
  resources:
  - networks/status
  verbs:
  - patch
  - update
- apiGroups:
  - operator.openshift.io
  resources:
  - networks/finalizers
  verbs:
  - patch
  - update
- apiGroups:
  - config.openshift.io
  resources:
  - networks
  verbs:
  - get
  - list
  - watch
  - patch
  - update
- apiGroups:
  - config.openshift.io
  resources:
  - clusteroperators
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
- apiGroups:
  - config.openshift.io
  resources:
  - clusteroperators/status
  verbs:
  - patch
  - update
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
  - featuregates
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
  - list
  - watch
  - patch
- apiGroups:
  - operator.openshift.io
  resources:
  - machineconfigurations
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
  - machineconfiguration.openshift.io
  resources:
  - machineconfigpools
  verbs:
  - get
  - list
  - watch
  - patch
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
  - pods
  verbs:
  - get
  - list
  - delete
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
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
  - nodenetworkstates
  verbs:
  - list
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
- apiGroups:
  - ""
  resources:
  - services
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
- apiGroups:
  - ""
  resources:
  - serviceaccounts
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
- apiGroups:
  - ""
  resources:
  - resourcequotas
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
- apiGroups:
  - apps
  resources:
  - daemonsets
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
- apiGroups:
  - batch
  resources:
  - jobs
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
- apiGroups:
  - networking.k8s.io
  resources:
  - networkpolicies
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - roles
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
  - escalate
  - bind
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - clusterroles
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
  - escalate
  - bind
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - rolebindings
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - clusterrolebindings
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
- apiGroups:
  - admissionregistration.k8s.io
  resources:
  - validatingwebhookconfigurations
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
- apiGroups:
  - admissionregistration.k8s.io
  resources:
  - validatingadmissionpolicies
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
- apiGroups:
  - admissionregistration.k8s.io
  resources:
  - validatingadmissionpolicybindings
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
- apiGroups:
  - flowcontrol.apiserver.k8s.io
  resources:
  - flowschemas
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - get
  - list
  - watch
  - create
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - egressips.k8s.ovn.org
  resources:
  - customresourcedefinitions
  verbs:
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - egressfirewalls.k8s.ovn.org
  resources:
  - customresourcedefinitions
  verbs:
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - egressqoses.k8s.ovn.org
  resources:
  - customresourcedefinitions
  verbs:
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - egressservices.k8s.ovn.org
  resources:
  - customresourcedefinitions
  verbs:
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - adminpolicybasedexternalroutes.k8s.ovn.org
  resources:
  - customresourcedefinitions
  verbs:
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - routeadvertisements.k8s.ovn.org
  resources:
  - customresourcedefinitions
  verbs:
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - userdefinednetworks.k8s.ovn.org
  resources:
  - customresourcedefinitions
  verbs:
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - clusteruserdefinednetworks.k8s.ovn.org
  resources:
  - customresourcedefinitions
  verbs:
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - adminnetworkpolicies.policy.networking.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - baselineadminnetworkpolicies.policy.networking.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - ipamclaims.k8s.cni.cncf.io
  resources:
  - customresourcedefinitions
  verbs:
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - multi-networkpolicies.k8s.cni.cncf.io
  resources:
  - customresourcedefinitions
  verbs:
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - frrconfigurations.frrk8s.metallb.io
  resources:
  - customresourcedefinitions
  verbs:
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - cloudprivateipconfigs.cloud.network.openshift.io
  resources:
  - customresourcedefinitions
  verbs:
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - clusternetworks.network.openshift.io
  resources:
  - customresourcedefinitions
  verbs:
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - hostsubnets.network.openshift.io
  resources:
  - customresourcedefinitions
  verbs:
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - netnamespaces.network.openshift.io
  resources:
  - customresourcedefinitions
  verbs:
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - egressnetworkpolicies.network.openshift.io
  resources:
  - customresourcedefinitions
  verbs:
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - ippools.whereabouts.cni.cncf.io
  resources:
  - customresourcedefinitions
  verbs:
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - overlappingrangeipreservations.whereabouts.cni.cncf.io
  resources:
  - customresourcedefinitions
  verbs:
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - nodeslicepools.whereabouts.cni.cncf.io
  resources:
  - customresourcedefinitions
  verbs:
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - operatorpkis.network.operator.openshift.io
  resources:
  - customresourcedefinitions
  verbs:
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - podnetworkconnectivitychecks.controlplane.operator.openshift.io
  resources:
  - customresourcedefinitions
  verbs:
  - patch
- apiGroups:
  - k8s.ovn.org
  resources:
  - egressips
  verbs:
  - list
  - create
- apiGroups:
  - k8s.ovn.org
  resources:
  - egressfirewalls
  verbs:
  - list
  - create
- apiGroups:
  - k8s.ovn.org
  resources:
  - egressqoses
  verbs:
  - list
  - create
- apiGroups:
  - k8s.ovn.org
  resources:
  - egressservices
  verbs:
  - list
  - create
- apiGroups:
  - k8s.ovn.org
  resources:
  - adminpolicybasedexternalroutes
  verbs:
  - list
  - create
- apiGroups:
  - k8s.ovn.org
  resources:
  - routeadvertisements
  verbs:
  - list
  - create
- apiGroups:
  - k8s.ovn.org
  resources:
  - userdefinednetworks
  verbs:
  - list
  - create
- apiGroups:
  - k8s.ovn.org
  resources:
  - clusteruserdefinednetworks
  verbs:
  - list
  - create
- apiGroups:
  - policy.networking.k8s.io
  resources:
  - adminnetworkpolicies
  verbs:
  - list
  - create
- apiGroups:
  - policy.networking.k8s.io
  resources:
  - baselineadminnetworkpolicies
  verbs:
  - list
  - create
- apiGroups:
  - k8s.cni.cncf.io
  resources:
  - ipamclaims
  verbs:
  - list
  - create
- apiGroups:
  - k8s.cni.cncf.io
  resources:
  - multi-networkpolicies
  verbs:
  - list
  - create
- apiGroups:
  - frrk8s.metallb.io
  resources:
  - frrconfigurations
  verbs:
  - list
  - create
- apiGroups:
  - cloud.network.openshift.io
  resources:
  - cloudprivateipconfigs
  verbs:
  - list
  - create
- apiGroups:
  - network.openshift.io
  resources:
  - clusternetworks
  verbs:
  - list
  - create
- apiGroups:
  - network.openshift.io
  resources:
  - hostsubnets
  verbs:
  - list
  - create
- apiGroups:
  - network.openshift.io
  resources:
  - netnamespaces
  verbs:
  - list
  - create
- apiGroups:
  - network.openshift.io
  resources:
  - egressnetworkpolicies
  verbs:
  - list
  - create
- apiGroups:
  - whereabouts.cni.cncf.io
  resources:
  - ippools
  verbs:
  - list
  - create
- apiGroups:
  - whereabouts.cni.cncf.io
  resources:
  - overlappingrangeipreservations
  verbs:
  - list
  - create
- apiGroups:
  - whereabouts.cni.cncf.io
  resources:
  - nodeslicepools
  verbs:
  - list
  - create
- apiGroups:
  - network.operator.openshift.io
  resources:
  - operatorpkis
  verbs:
  - list
  - create
- apiGroups:
  - controlplane.operator.openshift.io
  resources:
  - podnetworkconnectivitychecks
  verbs:
  - list
  - create
- apiGroups:
  - machineconfiguration.openshift.io
  resources:
  - machineconfigs
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
- apiGroups:
  - k8s.cni.cncf.io
  resources:
  - network-attachment-definitions
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
- apiGroups:
  - network.openshift.io
  resources:
  - clusternetworks
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
- apiGroups:
  - network.openshift.io
  resources:
  - netnamespaces
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
- apiGroups:
  - monitoring.coreos.com
  resources:
  - servicemonitors
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
- apiGroups:
  - monitoring.coreos.com
  resources:
  - prometheusrules
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
- apiGroups:
  - controlplane.operator.openshift.io
  resources:
  - podnetworkconnectivitychecks
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
- apiGroups:
  - network.operator.openshift.io
  resources:
  - operatorpkis
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
- apiGroups:
  - network.operator.openshift.io
  resources:
  - operatorpkis/finalizers
  verbs:
  - update
- apiGroups:
  - certificates.k8s.io
  resources:
  - certificatesigningrequests
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - certificates.k8s.io
  resources:
  - certificatesigningrequests/approval
  verbs:
  - patch
  - update
- apiGroups:
  - certificates.k8s.io
  resources:
  - certificatesigningrequests/status
  verbs:
  - patch
  - update
- apiGroups:
  - certificates.k8s.io
  resourceNames:
  - network.openshift.io/signer
  resources:
  - signers
  verbs:
  - approve
  - sign
- apiGroups:
  - config.openshift.io
  resources:
  - proxies
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - config.openshift.io
  resources:
  - proxies/status
  verbs:
  - patch
  - update
- apiGroups:
  - operator.openshift.io
  resources:
  - ingresscontrollers
  verbs:
  - get
  - list
  - watch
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
  - networkaddonsoperator.network.kubevirt.io
  resources:
  - networkaddonsconfigs
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - networkaddonsoperator.network.kubevirt.io
  resources:
  - networkaddonsconfigs/status
  verbs:
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - network-attachment-definitions.k8s.cni.cncf.io
  resources:
  - customresourcedefinitions
  verbs:
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - nodenetworkconfigurationpolicies.nmstate.io
  resources:
  - customresourcedefinitions
  verbs:
  - patch
- apiGroups:
  - k8s.cni.cncf.io
  resources:
  - network-attachment-definitions
  verbs:
  - list
  - create
- apiGroups:
  - nmstate.io
  resources:
  - nodenetworkconfigurationpolicies
  verbs:
  - list
  - create
- apiGroups:
  - admissionregistration.k8s.io
  resources:
  - mutatingwebhookconfigurations
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
- apiGroups:
  - security.openshift.io
  resources:
  - securitycontextconstraints
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
- apiGroups:
  - coordination.k8s.io
  resourceNames:
  - network-addons-lock
  resources:
  - leases
  verbs:
  - get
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: cnoctl-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: cnoctl-operator
subjects:
- kind: ServiceAccount
  name: cluster-network-operator
  namespace: openshift-network-operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cnoctl-operator
  namespace: openshift-network-operator
rules:
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
  - create
  - update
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cnoctl-operator
  namespace: openshift-network-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: cnoctl-operator
subjects:
- kind: ServiceAccount
  name: cluster-network-operator
  namespace: openshift-network-operator
