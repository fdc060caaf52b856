apiVersion: v1
kind: Namespace
metadata:
  name: cluster-network-addons
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: network-addons-operator
  namespace: cluster-network-addons
spec:
  replicas: 1
  selector:
    matchLabels: {app: network-addons-operator}
  template:
    metadata:
      labels: {app: network-addons-operator}
    spec:
      serviceAccountName: network-addons-operator
      priorityClassName: system-cluster-critical
      nodeSelector: {kubernetes.io/os: linux}
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
        - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: localhost/cluster-network-operator:latest
          command: [/usr/bin/cluster-network-operator]
          args: [start, --addons-only, "--health-probe-bind-address=:9109"]
          # To pin or mirror an add-on's image, add its variable: see docs/tasks/addons.md.
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
          livenessProbe:
            httpGet: {path: /healthz, port: 9109}
          readinessProbe:
            httpGet: {path: /readyz, port: 9109}
          resources:
            requests: {cpu: 10m, memory: 48Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
