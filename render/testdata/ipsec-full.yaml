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
  name: openshift-ovn-kubernetes-node-limited
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: openshift-ovn-kubernetes-node-limited
subjects:
- kind: ServiceAccount
  name: ovn-kubernetes-node
  namespace: openshift-ovn-kubernetes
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
  name: openshift-ovn-kubernetes-node-limited
  namespace: openshift-ovn-kubernetes
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: openshift-ovn-kubernetes-node-limited
subjects:
- kind: ServiceAccount
  name: ovn-kubernetes-node
  namespace: openshift-ovn-kubernetes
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
        cnoctl.io/config-hash: 20c4665ba783ce47b76669fae71125928c6e048a6cf59fa2f7f47c8611452de1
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
        cnoctl.io/config-hash: 090310dae57d187aab4b0021edcb48760b73bd9f18b13a0f2a5544d71defadf9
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
        cnoctl.io/config-hash: b087d9a247ab9a7d51a53bd167ce83391f6a517396d03f1b68098d4b75c8de83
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
      - command:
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
          path: /var/log/openvswitch
        name: host-var-log-openvswitch
      - hostPath:
          path: /var/run/multus/cni/net.d
        name: host-var-run-multus-cni-net-d
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
    type: RollingUpdate
