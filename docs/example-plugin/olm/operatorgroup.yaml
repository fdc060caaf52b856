apiVersion: operators.coreos.com/v1
kind: OperatorGroup
metadata: {name: example-plugin, namespace: example-plugin}
spec:
  targetNamespaces: [example-plugin]
