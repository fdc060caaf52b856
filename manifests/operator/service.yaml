apiVersion: v1
kind: Service
metadata:
  name: metrics
  namespace: openshift-network-operator
  labels:
    name: network-operator
  annotations:
    service.beta.openshift.io/serving-cert-secret-name: metrics-tls
spec:
  clusterIP: None
  selector:
    name: network-operator
  ports:
    - {name: metrics, port: 9104, targetPort: cno}
