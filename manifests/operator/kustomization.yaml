apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - crd.yaml
  - namespace.yaml
  - rbac.yaml
  - deployment.yaml
  - service.yaml
images:
  - name: localhost/cluster-network-operator
    newName: localhost/cluster-network-operator # where you pushed the image
    newTag: latest
configurations:
  - image-variables.yaml
