apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - crd.yaml
  - runner.yaml
  - rbac.yaml
  - rbac-live.yaml # remove this line unless the cluster runs OVN-Kubernetes
images:
  - name: localhost/cluster-network-operator
    newName: localhost/cluster-network-operator # where you pushed the image
