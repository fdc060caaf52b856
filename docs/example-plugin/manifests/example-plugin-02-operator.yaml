apiVersion: apps/v1
kind: Deployment
metadata: {name: example-plugin-operator, namespace: example-plugin}
spec:
  replicas: 1
  selector:
    matchLabels: {app: example-plugin-operator}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  template:
    metadata:
      labels: {app: example-plugin-operator}
    spec:
      serviceAccountName: operator
      priorityClassName: system-cluster-critical
      # It starts before there is a pod network, on a master that is not Ready for want of one.
      hostNetwork: true
      tolerations:
        - {key: node-role.kubernetes.io/master, operator: Exists}
        - {key: node.kubernetes.io/not-ready, operator: Exists}
        - {key: node.kubernetes.io/network-unavailable, operator: Exists}
      nodeSelector: {node-role.kubernetes.io/master: ""}
      containers:
        - name: operator
          image: localhost/example-plugin:latest
          # The API server's Service address may not work yet; the host knows another.
          command: [/bin/sh, -euac, '. /apiserver-url.env; exec "$0" "$@"', /usr/bin/example-plugin]
          args: ["--image=localhost/example-plugin:latest", --mtu=1500]
          volumeMounts:
            - {name: api, mountPath: /apiserver-url.env, readOnly: true}
      volumes:
        - {name: api, hostPath: {path: /etc/kubernetes/apiserver-url.env, type: File}}
