apiVersion: apps/v1
kind: Deployment
metadata:
  name: network-operator
  namespace: openshift-network-operator
  labels:
    name: network-operator
spec:
  replicas: 1
  selector:
    matchLabels:
      name: network-operator
  strategy:
    type: RollingUpdate
    # A single-node cluster has nowhere for a second pod's host ports.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  template:
    metadata:
      labels:
        name: network-operator
      annotations:
        target.workload.openshift.io/management: '{"effect": "PreferredDuringScheduling"}'
    spec:
      serviceAccountName: cluster-network-operator
      # This pod starts before there is a pod network, or a Ready node.
      hostNetwork: true
      priorityClassName: system-cluster-critical
      nodeSelector:
        node-role.kubernetes.io/master: ""
      tolerations:
        - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
        - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoSchedule}
        - {key: node.kubernetes.io/network-unavailable, operator: Exists, effect: NoSchedule}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
      containers:
        - name: network-operator
          image: localhost/cluster-network-operator:latest
          command: [/usr/bin/cluster-network-operator]
          args:
            - start
            # The API server's Service address needs a pod network; the host knows another.
            - --api-server-env-file=/etc/kubernetes/apiserver-url.env
            - --metrics-bind-address=:9104
            - --metrics-cert-dir=/var/run/secrets/serving-cert
            - --health-probe-bind-address=127.0.0.1:9109
          ports:
            - {name: cno, containerPort: 9104, hostPort: 9104, protocol: TCP}
          livenessProbe:
            httpGet: {host: 127.0.0.1, port: 9109, path: /healthz}
            periodSeconds: 30
            timeoutSeconds: 10
            failureThreshold: 10
          readinessProbe:
            httpGet: {host: 127.0.0.1, port: 9109, path: /readyz}
            timeoutSeconds: 10
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - {name: RELEASE_VERSION, value: 0.0.1-snapshot}
            # The operator's own image runs the MTU prober and the connectivity checks.
            - {name: NETWORK_OPERATOR_IMAGE, value: "localhost/cluster-network-operator:latest"}
            - {name: NETWORK_CHECK_SOURCE_IMAGE, value: "localhost/cluster-network-operator:latest"}
            - {name: NETWORK_CHECK_TARGET_IMAGE, value: "localhost/cluster-network-operator:latest"}
            - {name: OVN_IMAGE, value: "quay.io/openshift/origin-ovn-kubernetes:latest"}
            - {name: SDN_IMAGE, value: "quay.io/openshift/origin-sdn:latest"}
            - {name: KUBE_PROXY_IMAGE, value: "quay.io/openshift/origin-kube-proxy:latest"}
            - {name: KUBE_RBAC_PROXY_IMAGE, value: "quay.io/openshift/origin-kube-rbac-proxy:latest"}
            - {name: MULTUS_IMAGE, value: "quay.io/openshift/origin-multus-cni:latest"}
            - {name: MULTUS_ADMISSION_CONTROLLER_IMAGE, value: "quay.io/openshift/origin-multus-admission-controller:latest"}
            - {name: MULTUS_NETWORKPOLICY_IMAGE, value: "quay.io/openshift/origin-multus-networkpolicy:latest"}
            - {name: CNI_PLUGINS_IMAGE, value: "quay.io/openshift/origin-container-networking-plugins:latest"}
            - {name: BOND_CNI_PLUGIN_IMAGE, value: "quay.io/openshift/origin-network-interface-bond-cni:latest"}
            - {name: WHEREABOUTS_CNI_IMAGE, value: "quay.io/openshift/origin-multus-whereabouts-ipam-cni:latest"}
            - {name: ROUTE_OVERRRIDE_CNI_IMAGE, value: "quay.io/openshift/origin-multus-route-override-cni:latest"}
            - {name: EGRESS_ROUTER_CNI_IMAGE, value: "quay.io/openshift/origin-egress-router-cni:latest"}
            - {name: NETWORK_METRICS_DAEMON_IMAGE, value: "quay.io/openshift/origin-network-metrics-daemon:latest"}
            # Stock's, for operands that this operator does not render.
            - {name: CLOUD_NETWORK_CONFIG_CONTROLLER_IMAGE, value: "quay.io/openshift/origin-cloud-network-config-controller:latest"}
            - {name: CLI_IMAGE, value: "quay.io/openshift/origin-cli:latest"}
            - {name: FRR_K8S_IMAGE, value: "quay.io/openshift/origin-metallb-frr:latest"}
            - {name: NETWORKING_CONSOLE_PLUGIN_IMAGE, value: "quay.io/openshift/origin-networking-console-plugin:latest"}
          resources:
            requests: {cpu: 10m, memory: 64Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: host-etc-kube, mountPath: /etc/kubernetes, readOnly: true}
            - {name: metrics-tls, mountPath: /var/run/secrets/serving-cert, readOnly: true}
      volumes:
        - name: host-etc-kube
          hostPath: {path: /etc/kubernetes, type: Directory}
        # The certificate is issued only once there is a pod network.
        - name: metrics-tls
          secret: {secretName: metrics-tls, optional: true}
