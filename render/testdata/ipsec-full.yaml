---
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    openshift.io/node-selector: ""
    workload.openshift.io/allowed: management
  labels:
    openshift.io/cluster-monitoring: "true"
    openshift.io/run-level: "0"
    pod-security.kubernetes.io/audit: privileged
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/warn: privileged
  name: openshift-ovn-kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    workload.openshift.io/allowed: management
  labels:
    policy-group.network.openshift.io/host-network: ""
  name: openshift-host-network
---
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    openshift.io/node-selector: ""
    workload.openshift.io/allowed: management
  labels:
    openshift.io/cluster-monitoring: "true"
    pod-security.kubernetes.io/audit: privileged
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/warn: privileged
  name: openshift-network-node-identity
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    networkoperator.openshift.io/create-only: "true"
  name: egressips.k8s.ovn.org
spec:
  group: k8s.ovn.org
  names:
    kind: EgressIP
    plural: egressips
    shortNames:
    - eip
    singular: egressip
  scope: Cluster
  versions:
  - name: v1
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    networkoperator.openshift.io/create-only: "true"
  name: egressfirewalls.k8s.ovn.org
spec:
  group: k8s.ovn.org
  names:
    kind: EgressFirewall
    plural: egressfirewalls
    singular: egressfirewall
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    networkoperator.openshift.io/create-only: "true"
  name: egressqoses.k8s.ovn.org
spec:
  group: k8s.ovn.org
  names:
    kind: EgressQoS
    plural: egressqoses
    singular: egressqos
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    networkoperator.openshift.io/create-only: "true"
  name: egressservices.k8s.ovn.org
spec:
  group: k8s.ovn.org
  names:
    kind: EgressService
    plural: egressservices
    singular: egressservice
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    networkoperator.openshift.io/create-only: "true"
  name: adminpolicybasedexternalroutes.k8s.ovn.org
spec:
  group: k8s.ovn.org
  names:
    kind: AdminPolicyBasedExternalRoute
    plural: adminpolicybasedexternalroutes
    shortNames:
    - apbexternalroute
    singular: adminpolicybasedexternalroute
  scope: Cluster
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    networkoperator.openshift.io/create-only: "true"
  name: userdefinednetworks.k8s.ovn.org
spec:
  group: k8s.ovn.org
  names:
    kind: UserDefinedNetwork
    plural: userdefinednetworks
    singular: userdefinednetwork
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    networkoperator.openshift.io/create-only: "true"
  name: clusteruserdefinednetworks.k8s.ovn.org
spec:
  group: k8s.ovn.org
  names:
    kind: ClusterUserDefinedNetwork
    plural: clusteruserdefinednetworks
    singular: clusteruserdefinednetwork
  scope: Cluster
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: default-deny
  namespace: openshift-ovn-kubernetes
spec:
  podSelector: {}
  policyTypes:
  - Ingress
  - Egress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: default-deny
  namespace: openshift-host-network
spec:
  podSelector: {}
  policyTypes:
  - Ingress
  - Egress
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: host-network-namespace-quotas
  namespace: openshift-host-network
spec:
  hard:
    pods: "0"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: ovn-kubernetes-control-plane
  namespace: openshift-ovn-kubernetes
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: openshift-ovn-kubernetes-control-plane-limited
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  - nodes
  - pods
  - services
  - endpoints
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - discovery.k8s.io
  resources:
  - endpointslices
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - networking.k8s.io
  resources:
  - networkpolicies
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - k8s.ovn.org
  resources:
  - egressips
  - egressfirewalls
  - egressqoses
  - egressservices
  - adminpolicybasedexternalroutes
  - userdefinednetworks
  - clusteruserdefinednetworks
  - routeadvertisements
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - policy.networking.k8s.io
  resources:
  - adminnetworkpolicies
  - baselineadminnetworkpolicies
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - k8s.cni.cncf.io
  resources:
  - network-attachment-definitions
  - multi-networkpolicies
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - nodes/status
  - pods/status
  verbs:
  - patch
  - update
- apiGroups:
  - k8s.ovn.org
  resources:
  - adminpolicybasedexternalroutes/status
  - egressfirewalls/status
  - egressqoses/status
  verbs:
  - patch
  - update
- apiGroups:
  - policy.networking.k8s.io
  resources:
  - adminnetworkpolicies/status
  - baselineadminnetworkpolicies/status
  verbs:
  - patch
  - update
- apiGroups:
  - ""
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
  - update
- apiGroups:
  - security.openshift.io
  resourceNames:
  - privileged
  resources:
  - securitycontextconstraints
  verbs:
  - use
- apiGroups:
  - k8s.cni.cncf.io
  resources:
  - ipamclaims
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - k8s.cni.cncf.io
  resources:
  - ipamclaims/status
  verbs:
  - patch
  - update
- apiGroups:
  - ""
  resources:
  - services
  verbs:
  - patch
  - update
- apiGroups:
  - k8s.ovn.org
  resources:
  - egressips
  - userdefinednetworks
  - userdefinednetworks/status
  - clusteruserdefinednetworks
  - clusteruserdefinednetworks/status
  - routeadvertisements/status
  verbs:
  - patch
  - update
- apiGroups:
  - ""
  resources:
  - services/finalizers
  verbs:
  - update
- apiGroups:
  - k8s.ovn.org
  resources:
  - egressservices/status
  - userdefinednetworks/finalizers
  - clusteruserdefinednetworks/finalizers
  verbs:
  - update
- apiGroups:
  - discovery.k8s.io
  resources:
  - endpointslices
  verbs:
  - create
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
  - cloud.network.openshift.io
  resources:
  - cloudprivateipconfigs
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
- apiGroups:
  - frrk8s.metallb.io
  resources:
  - frrconfigurations
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: openshift-ovn-kubernetes-control-plane-limited
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: openshift-ovn-kubernetes-control-plane-limited
subjects:
- kind: ServiceAccount
  name: ovn-kubernetes-control-plane
  namespace: openshift-ovn-kubernetes
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: openshift-ovn-kubernetes-control-plane-limited
  namespace: openshift-ovn-kubernetes
rules:
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
  - get
  - list
  - update
- apiGroups:
  - ""
  resources:
  - endpoints
  verbs:
  - create
  - patch
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: openshift-ovn-kubernetes-control-plane-limited
  namespace: openshift-ovn-kubernetes
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: openshift-ovn-kubernetes-control-plane-limited
subjects:
- kind: ServiceAccount
  name: ovn-kubernetes-control-plane
  namespace: openshift-ovn-kubernetes
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: ovn-kubernetes-node
  namespace: openshift-ovn-kubernetes
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: openshift-ovn-kubernetes-node-limited
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  - nodes
  - pods
  - services
  - endpoints
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - discovery.k8s.io
  resources:
  - endpointslices
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - networking.k8s.io
  resources:
  - networkpolicies
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - k8s.ovn.org
  resources:
  - egressips
  - egressfirewalls
  - egressqoses
  - egressservices
  - adminpolicybasedexternalroutes
  - userdefinednetworks
  - clusteruserdefinednetworks
  - routeadvertisements
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - policy.networking.k8s.io
  resources:
  - adminnetworkpolicies
  - baselineadminnetworkpolicies
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - k8s.cni.cncf.io
  resources:
  - network-attachment-definitions
  - multi-networkpolicies
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - nodes/status
  - pods/status
  verbs:
  - patch
  - update
- apiGroups:
  - k8s.ovn.org
  resources:
  - adminpolicybasedexternalroutes/status
  - egressfirewalls/status
  - egressqoses/status
  verbs:
  - patch
  - update
- apiGroups:
  - policy.networking.k8s.io
  resources:
  - adminnetworkpolicies/status
  - baselineadminnetworkpolicies/status
  verbs:
  - patch
  - update
- apiGroups:
  - ""
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
  - update
- apiGroups:
  - security.openshift.io
  resourceNames:
  - privileged
  resources:
  - securitycontextconstraints
  verbs:
  - use
- apiGroups:
  - operator.openshift.io
  resources:
  - networks
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - certificates.k8s.io
  resources:
  - certificatesigningrequests
  verbs:
  - get
  - list
  - watch
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: openshift-ovn-kubernetes-node-identity-limited
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: openshift-ovn-kubernetes-node-limited
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: Group
  name: system:ovn-nodes
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: openshift-ovn-kubernetes-node-limited
  namespace: openshift-ovn-kubernetes
rules:
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
  - get
  - list
  - update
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: openshift-ovn-kubernetes-nodes-identity-limited
  namespace: openshift-ovn-kubernetes
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: openshift-ovn-kubernetes-node-limited
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: Group
  name: system:ovn-nodes
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: openshift-ovn-kubernetes-kube-rbac-proxy
rules:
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: openshift-ovn-kubernetes-node-kube-rbac-proxy
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: openshift-ovn-kubernetes-kube-rbac-proxy
subjects:
- kind: ServiceAccount
  name: ovn-kubernetes-node
  namespace: openshift-ovn-kubernetes
- kind: ServiceAccount
  name: ovn-kubernetes-control-plane
  namespace: openshift-ovn-kubernetes
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
  name: openshift-ovn-kubernetes-udn-editor
rules:
- apiGroups:
  - k8s.ovn.org
  resources:
  - userdefinednetworks
  verbs:
  - create
  - update
  - patch
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
  name: openshift-ovn-kubernetes-udn-viewer
rules:
- apiGroups:
  - k8s.ovn.org
  resources:
  - userdefinednetworks
  verbs:
  - get
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    rbac.authorization.k8s.io/aggregate-to-cluster-reader: "true"
  name: openshift-ovn-kubernetes-cluster-reader
rules:
- apiGroups:
  - k8s.ovn.org
  resources:
  - egressfirewalls
  - egressips
  - egressqoses
  - egressservices
  - adminpolicybasedexternalroutes
  - userdefinednetworks
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - policy.networking.k8s.io
  resources:
  - adminnetworkpolicies
  - baselineadminnetworkpolicies
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - network.operator.openshift.io
  resources:
  - egressrouters
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - k8s.cni.cncf.io
  resources:
  - network-attachment-definitions
  verbs:
  - get
  - list
  - watch
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  annotations:
    networkoperator.openshift.io/ignore-errors: "true"
  name: openshift-ovn-kubernetes
spec:
  distinguisherMethod:
    type: ByUser
  matchingPrecedence: 500
  priorityLevelConfiguration:
    name: system
  rules:
  - nonResourceRules:
    - nonResourceURLs:
      - '*'
      verbs:
      - '*'
    resourceRules:
    - apiGroups:
      - '*'
      clusterScope: true
      namespaces:
      - '*'
      resources:
      - '*'
      verbs:
      - '*'
    subjects:
    - kind: ServiceAccount
      serviceAccount:
        name: ovn-kubernetes-control-plane
        namespace: openshift-ovn-kubernetes
    - kind: ServiceAccount
      serviceAccount:
        name: ovn-kubernetes-node
        namespace: openshift-ovn-kubernetes
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: prometheus-k8s
  namespace: openshift-ovn-kubernetes
rules:
- apiGroups:
  - ""
  resources:
  - services
  - endpoints
  - pods
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - discovery.k8s.io
  resources:
  - endpointslices
  verbs:
  - get
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: prometheus-k8s
  namespace: openshift-ovn-kubernetes
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: prometheus-k8s
subjects:
- kind: ServiceAccount
  name: prometheus-k8s
  namespace: openshift-monitoring
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    service.beta.openshift.io/serving-cert-secret-name: ovn-control-plane-metrics-cert
  labels:
    app: ovnkube-control-plane
  name: ovn-kubernetes-control-plane
  namespace: openshift-ovn-kubernetes
spec:
  clusterIP: None
  ports:
  - name: metrics
    port: 9108
    protocol: TCP
    targetPort: 9108
  publishNotReadyAddresses: true
  selector:
    app: ovnkube-control-plane
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  annotations:
    networkoperator.openshift.io/ignore-errors: "true"
  name: monitor-ovn-control-plane-metrics
  namespace: openshift-ovn-kubernetes
spec:
  endpoints:
  - bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
    interval: 30s
    port: metrics
    scheme: https
    tlsConfig:
      caFile: /etc/prometheus/configmaps/serving-certs-ca-bundle/service-ca.crt
      serverName: ovn-kubernetes-control-plane.openshift-ovn-kubernetes.svc
  jobLabel: app
  selector:
    matchLabels:
      app: ovnkube-control-plane
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    service.beta.openshift.io/serving-cert-secret-name: ovn-node-metrics-cert
  labels:
    app: ovnkube-node
  name: ovn-kubernetes-node
  namespace: openshift-ovn-kubernetes
spec:
  clusterIP: None
  ports:
  - name: metrics
    port: 9103
    protocol: TCP
    targetPort: 9103
  - name: ovn-metrics
    port: 9105
    protocol: TCP
    targetPort: 9105
  publishNotReadyAddresses: true
  selector:
    app: ovnkube-node
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  annotations:
    networkoperator.openshift.io/ignore-errors: "true"
  name: monitor-ovn-node
  namespace: openshift-ovn-kubernetes
spec:
  endpoints:
  - bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
    interval: 30s
    port: metrics
    scheme: https
    tlsConfig:
      caFile: /etc/prometheus/configmaps/serving-certs-ca-bundle/service-ca.crt
      serverName: ovn-kubernetes-node.openshift-ovn-kubernetes.svc
  - bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
    interval: 30s
    port: ovn-metrics
    scheme: https
    tlsConfig:
      caFile: /etc/prometheus/configmaps/serving-certs-ca-bundle/service-ca.crt
      serverName: ovn-kubernetes-node.openshift-ovn-kubernetes.svc
  jobLabel: app
  selector:
    matchLabels:
      app: ovnkube-node
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  annotations:
    networkoperator.openshift.io/ignore-errors: "true"
  labels:
    prometheus: k8s
    role: alert-rules
  name: master-rules
  namespace: openshift-ovn-kubernetes
spec:
  groups:
  - name: master-rules
    rules:
    - alert: NoRunningOvnControlPlane
      annotations:
        description: New nodes get no subnet, and egress IPs do not move. Look at
          Deployment ovnkube-control-plane.
        summary: No ovnkube-control-plane pod answers.
      expr: absent(up{namespace="openshift-ovn-kubernetes",job="ovnkube-control-plane"}
        == 1)
      for: 5m
      labels:
        namespace: openshift-ovn-kubernetes
        severity: critical
    - alert: NoOvnClusterManagerLeader
      annotations:
        description: The ovnkube-control-plane pods run, but none is at work. Look
          at their logs and at Lease ovn-kubernetes-master.
        summary: No cluster manager holds the lease.
      expr: max(max_over_time(ovnkube_clustermanager_leader[5m])) == 0
      for: 5m
      labels:
        namespace: openshift-ovn-kubernetes
        severity: critical
    - alert: V4SubnetAllocationThresholdExceeded
      annotations:
        description: A node that joins once they are all taken gets no pod network.
          Widen the cluster network.
        summary: Over 80% of the IPv4 node subnets are in use.
      expr: ovnkube_clustermanager_allocated_v4_host_subnets > 0.8 * ovnkube_clustermanager_num_v4_host_subnets
      for: 10m
      labels:
        namespace: openshift-ovn-kubernetes
        severity: warning
    - alert: V6SubnetAllocationThresholdExceeded
      annotations:
        description: A node that joins once they are all taken gets no pod network.
          Widen the cluster network.
        summary: Over 80% of the IPv6 node subnets are in use.
      expr: ovnkube_clustermanager_allocated_v6_host_subnets > 0.8 * ovnkube_clustermanager_num_v6_host_subnets
      for: 10m
      labels:
        namespace: openshift-ovn-kubernetes
        severity: warning
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  annotations:
    networkoperator.openshift.io/ignore-errors: "true"
  labels:
    prometheus: k8s
    role: alert-rules
  name: networking-rules
  namespace: openshift-ovn-kubernetes
spec:
  groups:
  - name: networking-rules
    rules:
    - alert: NodeWithoutOVNKubeNodePodRunning
      annotations:
        description: New pods on {{ $labels.node }} get no network, and changes to
          Services and policies do not reach it.
        summary: A Linux node has no ovnkube-node pod.
      expr: kube_node_info unless on (node) kube_pod_info{namespace="openshift-ovn-kubernetes",pod=~"ovnkube-node-.+"}
        unless on (node) kube_node_labels{label_kubernetes_io_os="windows"}
      for: 20m
      labels:
        namespace: openshift-ovn-kubernetes
        severity: warning
    - alert: OVNKubernetesNodePodAddError
      annotations:
        description: Pods on {{ $labels.instance }} are slow to start or stop. Look
          at the log of its ovnkube-controller container.
        summary: Over 10% of a node's CNI ADD calls fail.
      expr: sum by (instance) (rate(ovnkube_node_cni_request_duration_seconds_count{command="ADD",err="true"}[5m]))
        / sum by (instance) (rate(ovnkube_node_cni_request_duration_seconds_count{command="ADD"}[5m]))
        > 0.1
      for: 15m
      labels:
        namespace: openshift-ovn-kubernetes
        severity: warning
    - alert: OVNKubernetesNodePodDeleteError
      annotations:
        description: Pods on {{ $labels.instance }} are slow to start or stop. Look
          at the log of its ovnkube-controller container.
        summary: Over 10% of a node's CNI DEL calls fail.
      expr: sum by (instance) (rate(ovnkube_node_cni_request_duration_seconds_count{command="DEL",err="true"}[5m]))
        / sum by (instance) (rate(ovnkube_node_cni_request_duration_seconds_count{command="DEL"}[5m]))
        > 0.1
      for: 15m
      labels:
        namespace: openshift-ovn-kubernetes
        severity: warning
    - alert: OVNKubernetesResourceRetryFailure
      annotations:
        description: The log of pod {{ $labels.pod }} names the object, which has
          not taken effect.
        summary: ovnkube gave up on an object.
      expr: increase(ovnkube_resource_retry_failures_total[10m]) > 0
      labels:
        namespace: openshift-ovn-kubernetes
        severity: warning
    - alert: OVNKubernetesNodeOVSOverflowUserspace
      annotations:
        description: ovs-vswitchd on {{ $labels.instance }} cannot keep up with the
          kernel, so packets are lost.
        summary: Open vSwitch is dropping netlink messages.
      expr: increase(ovs_vswitchd_netlink_overflow[5m]) > 0
      for: 15m
      labels:
        namespace: openshift-ovn-kubernetes
        severity: warning
    - alert: OVNKubernetesNodeOVSOverflowKernel
      annotations:
        description: New flows on {{ $labels.instance }} arrive faster than ovs-vswitchd
          takes them.
        summary: The kernel is dropping packets bound for Open vSwitch.
      expr: increase(ovs_vswitchd_dp_flows_lookup_lost[5m]) > 0
      for: 15m
      labels:
        namespace: openshift-ovn-kubernetes
        severity: warning
    - alert: OVNKubernetesControllerDisconnectedSouthboundDatabase
      annotations:
        description: Network changes do not reach the node of pod {{ $labels.pod }}.
          Look at its sbdb and ovn-controller containers.
        summary: ovn-controller has lost its database.
      expr: max_over_time(ovn_controller_southbound_database_connected[5m]) == 0
      for: 10m
      labels:
        namespace: openshift-ovn-kubernetes
        severity: warning
    - alert: OVNKubernetesNorthdInactive
      annotations:
        description: Network changes do not reach the node of pod {{ $labels.pod }}.
          Look at its northd container.
        summary: ovn-northd is not active.
      expr: ovn_northd_status != 1
      for: 10m
      labels:
        namespace: openshift-ovn-kubernetes
        severity: warning
    - alert: NorthboundStale
      annotations:
        description: Network changes do not reach the node of pod {{ $labels.pod }}.
          Look at its ovnkube-controller and nbdb containers.
        summary: A northbound database's heartbeat is over two minutes old.
      expr: time() - max_over_time(ovnkube_controller_nb_e2e_timestamp[5m]) > 120
      for: 10m
      labels:
        namespace: openshift-ovn-kubernetes
        severity: warning
    - alert: SouthboundStale
      annotations:
        description: Network changes do not reach the node of pod {{ $labels.pod }}.
          Look at its northd and sbdb containers.
        summary: A southbound database trails the northbound by over two minutes.
      expr: max_over_time(ovnkube_controller_nb_e2e_timestamp[5m]) - max_over_time(ovnkube_controller_sb_e2e_timestamp[5m])
        > 120
      for: 10m
      labels:
        namespace: openshift-ovn-kubernetes
        severity: warning
    - alert: OVNKubernetesNorthboundDatabaseCPUUsageHigh
      annotations:
        description: Container nbdb of pod {{ $labels.pod }} is near its limit of
          one thread, so network changes may be slow.
        summary: An OVN database uses over 0.8 of a core.
      expr: sum by (pod) (rate(container_cpu_usage_seconds_total{namespace="openshift-ovn-kubernetes",container="nbdb"}[5m]))
        > 0.8
      for: 15m
      labels:
        namespace: openshift-ovn-kubernetes
        severity: info
    - alert: OVNKubernetesSouthboundDatabaseCPUUsageHigh
      annotations:
        description: Container sbdb of pod {{ $labels.pod }} is near its limit of
          one thread, so network changes may be slow.
        summary: An OVN database uses over 0.8 of a core.
      expr: sum by (pod) (rate(container_cpu_usage_seconds_total{namespace="openshift-ovn-kubernetes",container="sbdb"}[5m]))
        > 0.8
      for: 15m
      labels:
        namespace: openshift-ovn-kubernetes
        severity: info
---
apiVersion: v1
data:
  ovnkube.conf: |
    [default]
    mtu="1354"
    cluster-subnets="10.128.0.0/14/23"
    encap-port="6081"
    enable-lflow-cache=true
    lflow-cache-limit-kb=1048576
    enable-udp-aggregation=true
    udn-allowed-default-services="default/kubernetes,openshift-dns/dns-default"

    [kubernetes]
    service-cidrs="172.30.0.0/16"
    apiserver="https://api-int.example.test:6443"
    ovn-config-namespace="openshift-ovn-kubernetes"
    host-network-namespace="openshift-host-network"
    platform-type="None"
    healthz-bind-address="0.0.0.0:10256"
    dns-service-namespace="openshift-dns"
    dns-service-name="dns-default"

    [ovnkubernetesfeature]
    enable-interconnect=true
    enable-egress-ip=true
    enable-egress-firewall=true
    enable-egress-qos=true
    enable-egress-service=true
    enable-multi-network=true
    enable-network-segmentation=true
    enable-preconfigured-udn-addresses=true
    enable-admin-network-policy=true
    enable-multi-external-gateway=true
    egressip-node-healthcheck-port=9107

    [gateway]
    mode=shared
    nodeport=true

    [logging]
    libovsdblogfile="/var/log/ovnkube/libovsdb.log"
    logfile-maxsize=100
    logfile-maxbackups=5
    logfile-maxage=0
kind: ConfigMap
metadata:
  name: ovnkube-config
  namespace: openshift-ovn-kubernetes
---
apiVersion: v1
data:
  cluster-manager.sh: '...'
  common.sh: '...'
  ovnkube.sh: '...'
kind: ConfigMap
metadata:
  name: ovnkube-control-plane-scripts
  namespace: openshift-ovn-kubernetes
---
apiVersion: v1
data:
  audit-log.sh: '...'
  common.sh: '...'
  database.sh: '...'
  node.sh: '...'
  northd.sh: '...'
  ovn-controller.sh: '...'
  ovnkube.sh: '...'
kind: ConfigMap
metadata:
  name: ovnkube-node-scripts
  namespace: openshift-ovn-kubernetes
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  annotations:
    networkoperator.openshift.io/create-only: "true"
  labels:
    machineconfiguration.openshift.io/role: master
  name: 80-ipsec-master-extensions
spec:
  config:
    ignition:
      version: 3.2.0
    systemd:
      units:
      - contents: |
          [Unit]
          Description=Start libreswan for the cluster network
          Before=kubelet.service

          [Service]
          Type=oneshot
          ExecStart=/usr/bin/rm -f /etc/ipsec.d/cno.conf
          ExecStart=/usr/bin/systemctl enable --now ipsec.service

          [Install]
          WantedBy=multi-user.target
        enabled: true
        name: ipsecenabler.service
  extensions:
  - ipsec
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  annotations:
    networkoperator.openshift.io/create-only: "true"
  labels:
    machineconfiguration.openshift.io/role: worker
  name: 80-ipsec-worker-extensions
spec:
  config:
    ignition:
      version: 3.2.0
    systemd:
      units:
      - contents: |
          [Unit]
          Description=Start libreswan for the cluster network
          Before=kubelet.service

          [Service]
          Type=oneshot
          ExecStart=/usr/bin/rm -f /etc/ipsec.d/cno.conf
          ExecStart=/usr/bin/systemctl enable --now ipsec.service

          [Install]
          WantedBy=multi-user.target
        enabled: true
        name: ipsecenabler.service
  extensions:
  - ipsec
---
apiVersion: v1
data:
  common.sh: '...'
  keys.sh: '...'
  monitor.sh: '...'
kind: ConfigMap
metadata:
  name: ovn-ipsec-host-scripts
  namespace: openshift-ovn-kubernetes
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: default-deny
  namespace: openshift-network-node-identity
spec:
  podSelector: {}
  policyTypes:
  - Ingress
  - Egress
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: network-node-identity
  namespace: openshift-network-node-identity
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: network-node-identity
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  - pods
  verbs:
  - get
  - list
  - watch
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
  - update
- apiGroups:
  - certificates.k8s.io
  resourceNames:
  - kubernetes.io/kube-apiserver-client
  resources:
  - signers
  verbs:
  - approve
- apiGroups:
  - ""
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: network-node-identity
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: network-node-identity
subjects:
- kind: ServiceAccount
  name: network-node-identity
  namespace: openshift-network-node-identity
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: network-node-identity-leases
  namespace: openshift-network-node-identity
rules:
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
  - get
  - list
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: network-node-identity-leases
  namespace: openshift-network-node-identity
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: network-node-identity-leases
subjects:
- kind: ServiceAccount
  name: network-node-identity
  namespace: openshift-network-node-identity
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: system:openshift:scc:hostnetwork-v2
  namespace: openshift-network-node-identity
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: system:openshift:scc:hostnetwork-v2
subjects:
- kind: ServiceAccount
  name: network-node-identity
  namespace: openshift-network-node-identity
---
apiVersion: v1
data:
  common.sh: '...'
  identity.sh: '...'
kind: ConfigMap
metadata:
  name: network-node-identity-scripts
  namespace: openshift-network-node-identity
---
apiVersion: v1
data:
  additional-cert-acceptance-cond.json: '[{"commonNamePrefix":"system:multus","organizations":["system:multus"],"groups":["system:nodes","system:multus","system:authenticated"],"userPrefixes":["system:node","system:multus"]}]'
  additional-pod-admission-cond.json: '[{"commonNamePrefix":"system:multus","allowedPodAnnotations":["k8s.v1.cni.cncf.io/network-status"]}]'
kind: ConfigMap
metadata:
  name: ovnkube-identity-cm
  namespace: openshift-network-node-identity
---
apiVersion: network.operator.openshift.io/v1
kind: OperatorPKI
metadata:
  name: signer
  namespace: openshift-ovn-kubernetes
spec:
  targetCert:
    commonName: ovn-kubernetes-signer
---
apiVersion: network.operator.openshift.io/v1
kind: OperatorPKI
metadata:
  name: network-node-identity
  namespace: openshift-network-node-identity
spec:
  targetCert:
    commonName: 127.0.0.1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    networkoperator.openshift.io/cluster-network-cidr: 10.128.0.0/14
    networkoperator.openshift.io/hybrid-overlay-status: disabled
    networkoperator.openshift.io/ip-family-mode: single-stack
    release.openshift.io/version: 4.22.0
  labels:
    networkoperator.openshift.io/generates-operator-status: stand-alone
  name: ovnkube-control-plane
  namespace: openshift-ovn-kubernetes
spec:
  replicas: 2
  selector:
    matchLabels:
      app: ovnkube-control-plane
  strategy:
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
    type: RollingUpdate
  template:
    metadata:
      annotations:
        cnoctl.io/config-hash: 86cdbd7a6ea9485375462105daa7b28a402fdc8733dfbeccdc44d0fbc07f96f8
        networkoperator.openshift.io/cluster-network-cidr: 10.128.0.0/14
        networkoperator.openshift.io/hybrid-overlay-status: disabled
        networkoperator.openshift.io/ip-family-mode: single-stack
        target.workload.openshift.io/management: '{"effect": "PreferredDuringScheduling"}'
      labels:
        app: ovnkube-control-plane
        component: network
        openshift.io/component: network
        type: infra
    spec:
      containers:
      - args:
        - --config-file=/run/ovnkube-config/ovnkube.conf
        - --gateway-mode=shared
        - --gateway-v4-masquerade-subnet=169.254.0.0/17
        - --gateway-v6-masquerade-subnet=fd69::/112
        - --enable-multicast
        - --enable-persistent-ips
        - --metrics-bind-address=127.0.0.1:29108
        command:
        - /bin/bash
        - /network-scripts/cluster-manager.sh
        env:
        - name: K8S_NODE
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: spec.nodeName
        - name: POD_NAME
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.name
        - name: KUBERNETES_SERVICE_HOST
          value: api-int.example.test
        - name: KUBERNETES_SERVICE_PORT
          value: "6443"
        image: example.test/ovn:1
        name: ovnkube-cluster-manager
        ports:
        - containerPort: 29108
          name: metrics-port
          protocol: TCP
        resources:
          requests:
            cpu: 10m
            memory: 300Mi
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /network-scripts
          name: ovnkube-control-plane-scripts
          readOnly: true
        - mountPath: /env
          name: env-overrides
          readOnly: true
        - mountPath: /run/ovnkube-config
          name: ovnkube-config
          readOnly: true
      - args:
        - --secure-listen-address=:9108
        - --upstream=http://127.0.0.1:29108/
        - --tls-cert-file=/etc/pki/tls/metrics-certs/tls.crt
        - --tls-private-key-file=/etc/pki/tls/metrics-certs/tls.key
        - --tls-cipher-suites=TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384
        command:
        - /bin/bash
        - -c
        - |
          #!/bin/bash
          # Usage: CERTIFICATE-DIRECTORY COMMAND... Runs the command once the certificate is there.
          set -eu
          certs=$$1
          shift
          trap 'exit 0' TERM
          [[ -s $$certs/tls.crt ]] || echo "waiting for the serving certificate in $$certs" >&2
          until [[ -s $$certs/tls.crt && -s $$certs/tls.key ]]; do
            sleep 5 &
            wait $$!
          done
          exec "$$@"
        - kube-rbac-proxy
        - /etc/pki/tls/metrics-certs
        - /usr/bin/kube-rbac-proxy
        env:
        - name: K8S_NODE
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: spec.nodeName
        - name: POD_NAME
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.name
        image: example.test/kube_rbac_proxy:1
        name: kube-rbac-proxy
        ports:
        - containerPort: 9108
          name: metrics
          protocol: TCP
        resources:
          requests:
            cpu: 10m
            memory: 20Mi
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /etc/pki/tls/metrics-certs
          name: ovn-control-plane-metrics-cert
          readOnly: true
      dnsPolicy: Default
      hostNetwork: true
      nodeSelector:
        kubernetes.io/os: linux
        node-role.kubernetes.io/master: ""
      priorityClassName: system-cluster-critical
      serviceAccountName: ovn-kubernetes-control-plane
      tolerations:
      - key: node-role.kubernetes.io/master
        operator: Exists
      - key: node.kubernetes.io/not-ready
        operator: Exists
      - key: node.kubernetes.io/unreachable
        operator: Exists
      - key: node.kubernetes.io/network-unavailable
        operator: Exists
      volumes:
      - configMap:
          name: ovnkube-control-plane-scripts
        name: ovnkube-control-plane-scripts
      - configMap:
          name: env-overrides
          optional: true
        name: env-overrides
      - configMap:
          name: ovnkube-config
        name: ovnkube-config
      - name: ovn-control-plane-metrics-cert
        secret:
          optional: true
          secretName: ovn-control-plane-metrics-cert
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  annotations:
    networkoperator.openshift.io/cluster-network-cidr: 10.128.0.0/14
    networkoperator.openshift.io/default-masquerade-network-cidrs: 169.254.0.0/17,fd69::/112
    networkoperator.openshift.io/hybrid-overlay-status: disabled
    networkoperator.openshift.io/ip-family-mode: single-stack
    networkoperator.openshift.io/ipsec-enabled: "true"
    release.openshift.io/version: 4.22.0
  labels:
    networkoperator.openshift.io/generates-operator-status: stand-alone
  name: ovnkube-node
  namespace: openshift-ovn-kubernetes
spec:
  selector:
    matchLabels:
      app: ovnkube-node
  template:
    metadata:
      annotations:
        cluster-autoscaler.kubernetes.io/enable-ds-eviction: "false"
        cnoctl.io/config-hash: 3000fb4f5870f1a1c47c12ac25690f14f998b6aedfdf3f857221df7cc06225b8
        networkoperator.openshift.io/cluster-network-cidr: 10.128.0.0/14
        networkoperator.openshift.io/hybrid-overlay-status: disabled
        networkoperator.openshift.io/ip-family-mode: single-stack
        target.workload.openshift.io/management: '{"effect": "PreferredDuringScheduling"}'
      labels:
        app: ovnkube-node
        component: network
        openshift.io/component: network
        type: infra
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: network.operator.openshift.io/dpu-host
                operator: DoesNotExist
              - key: network.operator.openshift.io/dpu
                operator: DoesNotExist
      containers:
      - args:
        - --syslog-method=null
        - -vFACILITY:local0
        command:
        - /bin/bash
        - /network-scripts/ovn-controller.sh
        env:
        - name: K8S_NODE
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: spec.nodeName
        - name: POD_NAME
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.name
        image: example.test/ovn:1
        name: ovn-controller
        resources:
          requests:
            cpu: 50m
            memory: 300Mi
        securityContext:
          privileged: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /network-scripts
          name: ovnkube-node-scripts
          readOnly: true
        - mountPath: /env
          name: env-overrides
          readOnly: true
        - mountPath: /etc/ovn
          name: host-var-lib-ovn-ic-etc
        - mountPath: /run/ovn
          name: host-var-run-ovn-ic
        - mountPath: /etc/openvswitch
          name: host-var-lib-ovn-ic-etc
        - mountPath: /run/openvswitch
          name: host-var-run-openvswitch
        - mountPath: /var/lib/openvswitch
          name: host-var-lib-openvswitch-data
        - mountPath: /var/log/ovn
          name: host-var-log-ovn
        - mountPath: /dev/log
          name: host-dev-log
      - command:
        - /bin/bash
        - /network-scripts/audit-log.sh
        env:
        - name: K8S_NODE
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: spec.nodeName
        - name: POD_NAME
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.name
        - name: MAX_FILE_MEGABYTES
          value: "50"
        - name: MAX_LOG_FILES
          value: "5"
        image: example.test/ovn:1
        name: ovn-acl-logging
        resources:
          requests:
            cpu: 10m
            memory: 20Mi
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /network-scripts
          name: ovnkube-node-scripts
          readOnly: true
        - mountPath: /run/ovn
          name: host-var-run-ovn-ic
        - mountPath: /var/log/ovn
          name: host-var-log-ovn
      - command:
        - /bin/bash
        - /network-scripts/northd.sh
        env:
        - name: K8S_NODE
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: spec.nodeName
        - name: POD_NAME
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.name
        image: example.test/ovn:1
        name: northd
        resources:
          requests:
            cpu: 10m
            memory: 70Mi
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /network-scripts
          name: ovnkube-node-scripts
          readOnly: true
        - mountPath: /env
          name: env-overrides
          readOnly: true
        - mountPath: /etc/ovn
          name: host-var-lib-ovn-ic-etc
        - mountPath: /run/ovn
          name: host-var-run-ovn-ic
        - mountPath: /var/log/ovn
          name: host-var-log-ovn
      - command:
        - /bin/bash
        - /network-scripts/database.sh
        - nb
        - run
        env:
        - name: K8S_NODE
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: spec.nodeName
        - name: POD_NAME
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.name
        - name: ALLOW_INVALID_CONNTRACK
          value: "false"
        - name: INACTIVITY_PROBE
          value: "60000"
        - name: IPSEC
          value: "true"
        - name: IPSEC_ENCAPSULATION
          value: "false"
        image: example.test/ovn:1
        lifecycle:
          postStart:
            exec:
              command:
              - /bin/bash
              - /network-scripts/database.sh
              - nb
              - configure
        name: nbdb
        readinessProbe:
          exec:
            command:
            - /bin/bash
            - /network-scripts/database.sh
            - nb
            - ready
          initialDelaySeconds: 10
          timeoutSeconds: 5
        resources:
          requests:
            cpu: 10m
            memory: 300Mi
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /network-scripts
          name: ovnkube-node-scripts
          readOnly: true
        - mountPath: /env
          name: env-overrides
          readOnly: true
        - mountPath: /etc/ovn
          name: host-var-lib-ovn-ic-etc
        - mountPath: /run/ovn
          name: host-var-run-ovn-ic
        - mountPath: /var/log/ovn
          name: host-var-log-ovn
      - command:
        - /bin/bash
        - /network-scripts/database.sh
        - sb
        - run
        env:
        - name: K8S_NODE
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: spec.nodeName
        - name: POD_NAME
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.name
        - name: GENEVE_PORT
          value: "6081"
        - name: INACTIVITY_PROBE
          value: "180000"
        image: example.test/ovn:1
        lifecycle:
          postStart:
            exec:
              command:
              - /bin/bash
              - /network-scripts/database.sh
              - sb
              - configure
        name: sbdb
        readinessProbe:
          exec:
            command:
            - /bin/bash
            - /network-scripts/database.sh
            - sb
            - ready
          initialDelaySeconds: 10
          timeoutSeconds: 5
        resources:
          requests:
            cpu: 10m
            memory: 300Mi
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /network-scripts
          name: ovnkube-node-scripts
          readOnly: true
        - mountPath: /env
          name: env-overrides
          readOnly: true
        - mountPath: /etc/ovn
          name: host-var-lib-ovn-ic-etc
        - mountPath: /run/ovn
          name: host-var-run-ovn-ic
        - mountPath: /var/log/ovn
          name: host-var-log-ovn
      - args:
        - --config-file=/run/ovnkube-config/ovnkube.conf
        - --gateway-mode=shared
        - --gateway-v4-masquerade-subnet=169.254.0.0/17
        - --gateway-v6-masquerade-subnet=fd69::/112
        - --enable-multicast
        - --gateway-interface=br-ex
        - --inactivity-probe=180000
        - --ovn-empty-lb-events
        - --disable-snat-multiple-gws
        - --metrics-bind-address=127.0.0.1:29103
        - --ovn-metrics-bind-address=127.0.0.1:29105
        - --export-ovs-metrics
        - --metrics-enable-config-duration
        - --acl-logging-rate-limit=20
        - --disable-forwarding
        - --bootstrap-kubeconfig=/var/lib/kubelet/kubeconfig
        - --cert-dir=/etc/ovn/ovnkube-node-certs
        - --cert-duration=24h
        command:
        - /bin/bash
        - /network-scripts/node.sh
        env:
        - name: K8S_NODE
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: spec.nodeName
        - name: POD_NAME
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.name
        - name: GENEVE_PORT
          value: "6081"
        - name: IP_FORWARDING
          value: "0"
        - name: KUBERNETES_SERVICE_HOST
          value: api-int.example.test
        - name: KUBERNETES_SERVICE_PORT
          value: "6443"
        image: example.test/ovn:1
        lifecycle:
          preStop:
            exec:
              command:
              - rm
              - -f
              - /etc/cni/net.d/10-ovn-kubernetes.conf
        name: ovnkube-controller
        readinessProbe:
          exec:
            command:
            - test
            - -f
            - /etc/cni/net.d/10-ovn-kubernetes.conf
          initialDelaySeconds: 5
          periodSeconds: 30
        resources:
          requests:
            cpu: 10m
            memory: 600Mi
        securityContext:
          privileged: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /network-scripts
          name: ovnkube-node-scripts
          readOnly: true
        - mountPath: /env
          name: env-overrides
          readOnly: true
        - mountPath: /etc/ovn
          name: host-var-lib-ovn-ic-etc
        - mountPath: /run/ovn
          name: host-var-run-ovn-ic
        - mountPath: /etc/openvswitch
          name: host-var-lib-ovn-ic-etc
        - mountPath: /run/openvswitch
          name: host-var-run-openvswitch
        - mountPath: /var/lib/openvswitch
          name: host-var-lib-openvswitch-data
        - mountPath: /run/ovnkube-config
          name: ovnkube-config
          readOnly: true
        - mountPath: /var/log/ovnkube
          name: host-var-lib-ovn-ic-etc
        - mountPath: /cni-bin-dir
          name: host-var-lib-cni-bin
        - mountPath: /etc/cni/net.d
          name: host-var-run-multus-cni-net-d
        - mountPath: /run/ovn-kubernetes
          name: host-run-ovn-kubernetes
        - mountPath: /var/lib/cni/networks/ovn-k8s-cni-overlay
          name: host-var-lib-cni-networks-ovn-k8s-cni-overlay
        - mountPath: /run/netns
          mountPropagation: HostToContainer
          name: host-run-netns
          readOnly: true
        - mountPath: /run/systemd/private
          mountPropagation: HostToContainer
          name: host-run-systemd
          readOnly: true
          subPath: private
        - mountPath: /etc/systemd/system
          name: host-etc-systemd-system
          readOnly: true
        - mountPath: /var/lib/kubelet
          mountPropagation: HostToContainer
          name: host-var-lib-kubelet
          readOnly: true
      - args:
        - --secure-listen-address=:9103
        - --upstream=http://127.0.0.1:29103/
        - --tls-cert-file=/etc/pki/tls/metrics-certs/tls.crt
        - --tls-private-key-file=/etc/pki/tls/metrics-certs/tls.key
        - --tls-cipher-suites=TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384
        command:
        - /bin/bash
        - -c
        - |
          #!/bin/bash
          # Usage: CERTIFICATE-DIRECTORY COMMAND... Runs the command once the certificate is there.
          set -eu
          certs=$$1
          shift
          trap 'exit 0' TERM
          [[ -s $$certs/tls.crt ]] || echo "waiting for the serving certificate in $$certs" >&2
          until [[ -s $$certs/tls.crt && -s $$certs/tls.key ]]; do
            sleep 5 &
            wait $$!
          done
          exec "$$@"
        - kube-rbac-proxy-node
        - /etc/pki/tls/metrics-certs
        - /usr/bin/kube-rbac-proxy
        env:
        - name: K8S_NODE
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: spec.nodeName
        - name: POD_NAME
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.name
        image: example.test/kube_rbac_proxy:1
        name: kube-rbac-proxy-node
        ports:
        - containerPort: 9103
          name: metrics
          protocol: TCP
        resources:
          requests:
            cpu: 10m
            memory: 20Mi
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /etc/pki/tls/metrics-certs
          name: ovn-node-metrics-cert
          readOnly: true
      - args:
        - --secure-listen-address=:9105
        - --upstream=http://127.0.0.1:29105/
        - --tls-cert-file=/etc/pki/tls/metrics-certs/tls.crt
        - --tls-private-key-file=/etc/pki/tls/metrics-certs/tls.key
        - --tls-cipher-suites=TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384
        command:
        - /bin/bash
        - -c
        - |
          #!/bin/bash
          # Usage: CERTIFICATE-DIRECTORY COMMAND... Runs the command once the certificate is there.
          set -eu
          certs=$$1
          shift
          trap 'exit 0' TERM
          [[ -s $$certs/tls.crt ]] || echo "waiting for the serving certificate in $$certs" >&2
          until [[ -s $$certs/tls.crt && -s $$certs/tls.key ]]; do
            sleep 5 &
            wait $$!
          done
          exec "$$@"
        - kube-rbac-proxy-ovn-metrics
        - /etc/pki/tls/metrics-certs
        - /usr/bin/kube-rbac-proxy
        env:
        - name: K8S_NODE
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: spec.nodeName
        - name: POD_NAME
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.name
        image: example.test/kube_rbac_proxy:1
        name: kube-rbac-proxy-ovn-metrics
        ports:
        - containerPort: 9105
          name: ovn-metrics
          protocol: TCP
        resources:
          requests:
            cpu: 10m
            memory: 20Mi
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /etc/pki/tls/metrics-certs
          name: ovn-node-metrics-cert
          readOnly: true
      dnsPolicy: Default
      hostNetwork: true
      hostPID: true
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-node-critical
      serviceAccountName: ovn-kubernetes-node
      tolerations:
      - operator: Exists
      volumes:
      - configMap:
          name: ovnkube-node-scripts
        name: ovnkube-node-scripts
      - configMap:
          name: env-overrides
          optional: true
        name: env-overrides
      - hostPath:
          path: /var/lib/ovn-ic/etc
        name: host-var-lib-ovn-ic-etc
      - hostPath:
          path: /var/run/ovn-ic
        name: host-var-run-ovn-ic
      - hostPath:
          path: /var/run/openvswitch
        name: host-var-run-openvswitch
      - hostPath:
          path: /var/lib/openvswitch/data
        name: host-var-lib-openvswitch-data
      - hostPath:
          path: /var/log/ovn
        name: host-var-log-ovn
      - hostPath:
          path: /dev/log
        name: host-dev-log
      - configMap:
          name: ovnkube-config
        name: ovnkube-config
      - hostPath:
          path: /var/lib/cni/bin
        name: host-var-lib-cni-bin
      - hostPath:
          path: /var/run/multus/cni/net.d
        name: host-var-run-multus-cni-net-d
      - hostPath:
          path: /run/ovn-kubernetes
        name: host-run-ovn-kubernetes
      - hostPath:
          path: /var/lib/cni/networks/ovn-k8s-cni-overlay
        name: host-var-lib-cni-networks-ovn-k8s-cni-overlay
      - hostPath:
          path: /run/netns
        name: host-run-netns
      - hostPath:
          path: /run/systemd
        name: host-run-systemd
      - hostPath:
          path: /etc/systemd/system
        name: host-etc-systemd-system
      - hostPath:
          path: /var/lib/kubelet
        name: host-var-lib-kubelet
      - name: ovn-node-metrics-cert
        secret:
          optional: true
          secretName: ovn-node-metrics-cert
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
    type: RollingUpdate
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  annotations:
    release.openshift.io/version: 4.22.0
  labels:
    networkoperator.openshift.io/generates-operator-status: stand-alone
  name: ovn-ipsec-host
  namespace: openshift-ovn-kubernetes
spec:
  selector:
    matchLabels:
      app: ovn-ipsec
  template:
    metadata:
      annotations:
        cluster-autoscaler.kubernetes.io/enable-ds-eviction: "false"
        cnoctl.io/config-hash: f664b8b012664d3481090b14bbd80d78d0e148c62cdd0fac8bbd8c157383d38b
        target.workload.openshift.io/management: '{"effect": "PreferredDuringScheduling"}'
      labels:
        app: ovn-ipsec
        component: network
        openshift.io/component: network
        type: infra
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: network.operator.openshift.io/dpu-host
                operator: DoesNotExist
      containers:
      - command:
        - /bin/bash
        - /network-scripts/monitor.sh
        - run
        env:
        - name: K8S_NODE
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: spec.nodeName
        - name: POD_NAME
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.name
        image: example.test/ovn:1
        livenessProbe:
          exec:
            command:
            - /bin/bash
            - /network-scripts/monitor.sh
            - alive
          initialDelaySeconds: 15
          periodSeconds: 60
          timeoutSeconds: 10
        name: ovn-ipsec
        resources:
          requests:
            cpu: 10m
            memory: 100Mi
        securityContext:
          privileged: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /network-scripts
          name: ovn-ipsec-host-scripts
          readOnly: true
        - mountPath: /etc
          name: host-etc
        - mountPath: /var/lib
          name: host-var-lib
        - mountPath: /var/run
          name: host-var-run
        - mountPath: /var/log/openvswitch
          name: host-var-log-openvswitch
        - mountPath: /cni-config
          name: host-var-run-multus-cni-net-d
          readOnly: true
      dnsPolicy: Default
      hostNetwork: true
      hostPID: true
      initContainers:
      - args:
        - --server=https://api-int.example.test:6443
        - --certificate-authority=/var/run/secrets/kubernetes.io/serviceaccount/ca.crt
        - --client-certificate=/etc/ovn/ovnkube-node-certs/ovnkube-client-current.pem
        - --client-key=/etc/ovn/ovnkube-node-certs/ovnkube-client-current.pem
        command:
        - /bin/bash
        - /network-scripts/keys.sh
        env:
        - name: K8S_NODE
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: spec.nodeName
        - name: POD_NAME
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.name
        - name: KUBERNETES_SERVICE_HOST
          value: api-int.example.test
        - name: KUBERNETES_SERVICE_PORT
          value: "6443"
        - name: NODE_CERTIFICATE
          value: /etc/ovn/ovnkube-node-certs/ovnkube-client-current.pem
        image: example.test/ovn:1
        name: ovn-keys
        resources:
          requests:
            cpu: 10m
            memory: 100Mi
        securityContext:
          privileged: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /network-scripts
          name: ovn-ipsec-host-scripts
          readOnly: true
        - mountPath: /etc
          name: host-etc
        - mountPath: /var/lib
          name: host-var-lib
        - mountPath: /var/run
          name: host-var-run
        - mountPath: /signer-ca
          name: signer-ca
          readOnly: true
        - mountPath: /etc/ovn
          name: host-var-lib-ovn-ic-etc
          readOnly: true
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-node-critical
      serviceAccountName: ovn-kubernetes-node
      terminationGracePeriodSeconds: 10
      tolerations:
      - operator: Exists
      volumes:
      - configMap:
          name: ovn-ipsec-host-scripts
        name: ovn-ipsec-host-scripts
      - hostPath:
          path: /etc
        name: host-etc
      - hostPath:
          path: /var/lib
        name: host-var-lib
      - hostPath:
          path: /var/run
        name: host-var-run
      - configMap:
          name: signer-ca
          optional: true
        name: signer-ca
      - hostPath:
          path: /var/lib/ovn-ic/etc
        name: host-var-lib-ovn-ic-etc
      - hostPath:
          path: /var/log/openvswitch
        name: host-var-log-openvswitch
      - hostPath:
          path: /var/run/multus/cni/net.d
        name: host-var-run-multus-cni-net-d
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
    type: RollingUpdate
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  annotations:
    release.openshift.io/version: 4.22.0
  labels:
    networkoperator.openshift.io/generates-operator-status: stand-alone
  name: network-node-identity
  namespace: openshift-network-node-identity
spec:
  selector:
    matchLabels:
      app: network-node-identity
  template:
    metadata:
      annotations:
        cluster-autoscaler.kubernetes.io/enable-ds-eviction: "false"
        cnoctl.io/config-hash: 11c96ab9dc2d8c8fb612c1acddfa04b62648db090129d430c74839415498bb2d
        openshift.io/required-scc: hostnetwork-v2
        target.workload.openshift.io/management: '{"effect": "PreferredDuringScheduling"}'
      labels:
        app: network-node-identity
        component: network
        openshift.io/component: network
        type: infra
    spec:
      containers:
      - args:
        - --k8s-apiserver=https://api-int.example.test:6443
        - --disable-approver
        - --webhook-host=127.0.0.1
        - --webhook-port=9743
        - --webhook-cert-dir=/etc/webhook-cert
        - --enable-hybrid-overlay
        - --extra-allowed-user=system:serviceaccount:openshift-ovn-kubernetes:ovn-kubernetes-control-plane
        - --wait-for-kubernetes-api=200s
        - --pod-admission-conditions=/var/run/ovnkube-identity-config/additional-pod-admission-cond.json
        command:
        - /bin/bash
        - /network-scripts/identity.sh
        - webhook
        env:
        - name: K8S_NODE
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: spec.nodeName
        - name: POD_NAME
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.name
        - name: LOGLEVEL
          value: "2"
        - name: KUBERNETES_NODE_NAME
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: spec.nodeName
        image: example.test/ovn:1
        name: webhook
        resources:
          requests:
            cpu: 10m
            memory: 50Mi
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /network-scripts
          name: network-node-identity-scripts
          readOnly: true
        - mountPath: /var/run/ovnkube-identity-config
          name: ovnkube-identity-cm
          readOnly: true
        - mountPath: /env
          name: env-overrides
          readOnly: true
        - mountPath: /etc/webhook-cert
          name: network-node-identity-cert
          readOnly: true
      - args:
        - --k8s-apiserver=https://api-int.example.test:6443
        - --disable-webhook
        - --csr-acceptance-conditions=/var/run/ovnkube-identity-config/additional-cert-acceptance-cond.json
        command:
        - /bin/bash
        - /network-scripts/identity.sh
        - approver
        env:
        - name: K8S_NODE
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: spec.nodeName
        - name: POD_NAME
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.name
        - name: LOGLEVEL
          value: "4"
        - name: KUBERNETES_NODE_NAME
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: spec.nodeName
        image: example.test/ovn:1
        name: approver
        resources:
          requests:
            cpu: 10m
            memory: 50Mi
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /network-scripts
          name: network-node-identity-scripts
          readOnly: true
        - mountPath: /var/run/ovnkube-identity-config
          name: ovnkube-identity-cm
          readOnly: true
        - mountPath: /env
          name: env-overrides
          readOnly: true
      dnsPolicy: Default
      hostNetwork: true
      nodeSelector:
        kubernetes.io/os: linux
        node-role.kubernetes.io/master: ""
      priorityClassName: system-node-critical
      serviceAccountName: network-node-identity
      terminationGracePeriodSeconds: 200
      tolerations:
      - operator: Exists
      volumes:
      - configMap:
          name: network-node-identity-scripts
        name: network-node-identity-scripts
      - configMap:
          name: ovnkube-identity-cm
        name: ovnkube-identity-cm
      - configMap:
          name: env-overrides
          optional: true
        name: env-overrides
      - name: network-node-identity-cert
        secret:
          secretName: network-node-identity-cert
  updateStrategy:
    rollingUpdate:
      maxSurge: 100%
      maxUnavailable: 0
    type: RollingUpdate
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  annotations:
    networkoperator.openshift.io/create-wait: "true"
  name: network-node-identity.openshift.io
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    url: https://127.0.0.1:9743/node
  failurePolicy: Fail
  name: node.network-node-identity.openshift.io
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - nodes/status
    scope: '*'
  sideEffects: None
- admissionReviewVersions:
  - v1
  clientConfig:
    url: https://127.0.0.1:9743/pod
  failurePolicy: Fail
  name: pod.network-node-identity.openshift.io
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - pods/status
    scope: '*'
  sideEffects: None
