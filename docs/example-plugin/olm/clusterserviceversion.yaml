apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {name: example-plugin.v0.1.0, namespace: example-plugin}
spec:
  displayName: Example network plugin
  version: 0.1.0
  installModes:
    - {type: OwnNamespace, supported: true}
  install:
    strategy: deployment
    spec:
      deployments:
        # With the installed Deployment's name and selector, OLM updates it and makes no second one.
        - name: example-plugin-operator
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
                hostNetwork: true
                tolerations:
                  - {key: node-role.kubernetes.io/master, operator: Exists}
                  - {key: node.kubernetes.io/not-ready, operator: Exists}
                  - {key: node.kubernetes.io/network-unavailable, operator: Exists}
                nodeSelector: {node-role.kubernetes.io/master: ""}
                containers:
                  - name: operator
                    image: localhost/example-plugin:latest
                    command: [/bin/sh, -euac, '. /apiserver-url.env; exec "$0" "$@"', /usr/bin/example-plugin]
                    args: ["--image=localhost/example-plugin:latest", --mtu=1500]
                    volumeMounts:
                      - {name: api, mountPath: /apiserver-url.env, readOnly: true}
                volumes:
                  - {name: api, hostPath: {path: /etc/kubernetes/apiserver-url.env, type: File}}
