apiVersion: v1
kind: Namespace
metadata:
  name: cnoctl
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: cnoctl-runner
  namespace: cnoctl
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cnoctl-runner
  namespace: cnoctl
spec:
  replicas: 1
  selector:
    matchLabels:
      app: cnoctl-runner
  template:
    metadata:
      labels:
        app: cnoctl-runner
    spec:
      serviceAccountName: cnoctl-runner
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        # Somewhere to go while the only worker reboots.
        - key: node-role.kubernetes.io/master
          operator: Exists
          effect: NoSchedule
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: runner
          image: localhost/cluster-network-operator:latest
          command:
            - /usr/bin/cluster-network-operator
            - start
            - --drive-stock
            - --health-probe-bind-address=:9109
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
          livenessProbe:
            httpGet: {path: /healthz, port: 9109}
          readinessProbe:
            httpGet: {path: /readyz, port: 9109}
          resources:
            requests: {cpu: 10m, memory: 64Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
