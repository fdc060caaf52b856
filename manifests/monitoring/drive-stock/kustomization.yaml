apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: cnoctl
resources:
  - ../base
patches:
  - target: {kind: ServiceMonitor}
    patch: |
      - {op: replace, path: /spec/selector/matchLabels, value: {app: cnoctl-runner}}
      - {op: replace, path: /spec/endpoints/0/tlsConfig/serverName, value: metrics.cnoctl.svc}
