apiVersion: v1
kind: Namespace
metadata:
  name: cnoctl
  labels:
    openshift.io/cluster-monitoring: "true"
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
            - --metrics-bind-address=:9104
            - --metrics-cert-dir=/var/run/secrets/serving-cert
            - --health-probe-bind-address=:9109
          ports:
            - {name: metrics, containerPort: 9104}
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
          volumeMounts:
            - {name: metrics-tls, mountPath: /var/run/secrets/serving-cert, readOnly: true}
      volumes:
        # A workflow must not wait for a certificate.
        - name: metrics-tls
          secret: {secretName: metrics-tls, optional: true}
---
apiVersion: v1
kind: Service
metadata:
  name: metrics
  namespace: cnoctl
  labels:
    app: cnoctl-runner
  annotations:
    service.beta.openshift.io/serving-cert-secret-name: metrics-tls
spec:
  clusterIP: None
  selector:
    app: cnoctl-runner
  ports:
    - {name: metrics, port: 9104, targetPort: metrics}
