# Add this entry to the ArgoCD object's resourceHealthChecks. Without the operator, put the
# script in ConfigMap argocd-cm, under resource.customizations.health.cnoctl.io_NetworkChange.
apiVersion: argoproj.io/v1beta1
kind: ArgoCD
metadata:
  name: openshift-gitops
  namespace: openshift-gitops
spec:
  resourceHealthChecks:
    - group: cnoctl.io
      kind: NetworkChange
      check: |
        local status = obj.status or {}
        if status.observedGeneration ~= obj.metadata.generation then
          return {status = "Progressing", message = "The runner has yet to read this spec"}
        end
        local health = {Ready = "Healthy", Reconciling = "Progressing", Stalled = "Degraded"}
        local askedFor = {Paused = true, PausedAfterStep = true, PausedAfterPool = true}
        for _, condition in ipairs(status.conditions or {}) do
          if condition.status == "True" and health[condition.type] then
            if condition.type == "Stalled" and askedFor[condition.reason] then
              return {status = "Suspended", message = condition.message}
            end
            return {status = health[condition.type], message = condition.message}
          end
        end
        return {status = "Progressing", message = "The runner has yet to report"}
