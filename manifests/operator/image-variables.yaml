# Has the kustomization's images list rewrite the operator's variables too.
images:
  - kind: Deployment
    path: spec/template/spec/containers[]/env[]/value
