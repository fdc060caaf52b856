# Rolls one change over the clusters labelled network-wave=1, then 2, then 3.
# For the next change, copy this file and replace mtu-1354 throughout. Do not edit the change
# in place: the waves would still be compliant from this one, and all would start at once.
#
# The namespace needs a ManagedClusterSetBinding for the clusters' set.
apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata:
  name: mtu-1354
  namespace: network-changes
spec:
  disabled: false
  # Set no remediationAction here. It would override the one below, and so the waves.
  policy-templates:
    - objectDefinition:
        apiVersion: policy.open-cluster-management.io/v1
        kind: ConfigurationPolicy
        metadata:
          name: mtu-1354
        spec:
          severity: medium
          pruneObjectBehavior: None
          # The hub works this out for each cluster, and again when a wave's status changes.
          remediationAction: >-
            {{hub $wave := index .ManagedClusterLabels "network-wave" -hub}}
            {{hub $api := "policy.open-cluster-management.io/v1" -hub}}
            {{hub $first := eq (lookup $api "Policy" "network-changes" "mtu-1354-wave-1").status.compliant "Compliant" -hub}}
            {{hub $second := eq (lookup $api "Policy" "network-changes" "mtu-1354-wave-2").status.compliant "Compliant" -hub}}
            {{hub if or (eq $wave "1") (and (eq $wave "2") $first) (and (eq $wave "3") $first $second) -hub}}
            enforce{{hub else hub}}inform{{hub end hub}}
          object-templates:
            - complianceType: musthave
              objectDefinition:
                apiVersion: cnoctl.io/v1alpha1
                kind: NetworkChange
                metadata:
                  name: mtu-1354
                spec:
                  ticket: CHG-1042
                  edit:
                    operatorConfig:
                      defaultNetwork:
                        ovnKubernetesConfig:
                          mtu: 1354
---
# Compliant once the change is Ready on every cluster of wave 1.
apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata:
  name: mtu-1354-wave-1
  namespace: network-changes
spec:
  disabled: false
  policy-templates:
    - objectDefinition:
        apiVersion: policy.open-cluster-management.io/v1
        kind: ConfigurationPolicy
        metadata:
          name: mtu-1354-wave-1
        spec:
          severity: medium
          remediationAction: inform
          object-templates:
            - complianceType: musthave
              objectDefinition:
                apiVersion: cnoctl.io/v1alpha1
                kind: NetworkChange
                metadata:
                  name: mtu-1354
                status:
                  conditions:
                    - type: Ready
                      status: "True"
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata:
  name: mtu-1354-wave-1
  namespace: network-changes
spec:
  predicates:
    - requiredClusterSelector:
        labelSelector:
          matchLabels:
            network-wave: "1"
  # Without these, a cluster that the change has cut off would leave its wave and stop holding the next.
  tolerations:
    - key: cluster.open-cluster-management.io/unreachable
      operator: Exists
    - key: cluster.open-cluster-management.io/unavailable
      operator: Exists
---
apiVersion: policy.open-cluster-management.io/v1
kind: PlacementBinding
metadata:
  name: mtu-1354-wave-1
  namespace: network-changes
placementRef:
  apiGroup: cluster.open-cluster-management.io
  kind: Placement
  name: mtu-1354-wave-1
subjects:
  - apiGroup: policy.open-cluster-management.io
    kind: Policy
    name: mtu-1354
  - apiGroup: policy.open-cluster-management.io
    kind: Policy
    name: mtu-1354-wave-1
---
# Compliant once the change is Ready on every cluster of wave 2.
apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata:
  name: mtu-1354-wave-2
  namespace: network-changes
spec:
  disabled: false
  policy-templates:
    - objectDefinition:
        apiVersion: policy.open-cluster-management.io/v1
        kind: ConfigurationPolicy
        metadata:
          name: mtu-1354-wave-2
        spec:
          severity: medium
          remediationAction: inform
          object-templates:
            - complianceType: musthave
              objectDefinition:
                apiVersion: cnoctl.io/v1alpha1
                kind: NetworkChange
                metadata:
                  name: mtu-1354
                status:
                  conditions:
                    - type: Ready
                      status: "True"
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata:
  name: mtu-1354-wave-2
  namespace: network-changes
spec:
  predicates:
    - requiredClusterSelector:
        labelSelector:
          matchLabels:
            network-wave: "2"
  # Without these, a cluster that the change has cut off would leave its wave and stop holding the next.
  tolerations:
    - key: cluster.open-cluster-management.io/unreachable
      operator: Exists
    - key: cluster.open-cluster-management.io/unavailable
      operator: Exists
---
apiVersion: policy.open-cluster-management.io/v1
kind: PlacementBinding
metadata:
  name: mtu-1354-wave-2
  namespace: network-changes
placementRef:
  apiGroup: cluster.open-cluster-management.io
  kind: Placement
  name: mtu-1354-wave-2
subjects:
  - apiGroup: policy.open-cluster-management.io
    kind: Policy
    name: mtu-1354
  - apiGroup: policy.open-cluster-management.io
    kind: Policy
    name: mtu-1354-wave-2
---
# Compliant once the change is Ready on every cluster of wave 3.
apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata:
  name: mtu-1354-wave-3
  namespace: network-changes
spec:
  disabled: false
  policy-templates:
    - objectDefinition:
        apiVersion: policy.open-cluster-management.io/v1
        kind: ConfigurationPolicy
        metadata:
          name: mtu-1354-wave-3
        spec:
          severity: medium
          remediationAction: inform
          object-templates:
            - complianceType: musthave
              objectDefinition:
                apiVersion: cnoctl.io/v1alpha1
                kind: NetworkChange
                metadata:
                  name: mtu-1354
                status:
                  conditions:
                    - type: Ready
                      status: "True"
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata:
  name: mtu-1354-wave-3
  namespace: network-changes
spec:
  predicates:
    - requiredClusterSelector:
        labelSelector:
          matchLabels:
            network-wave: "3"
  # Without these, a cluster that the change has cut off would leave its wave and stop holding the next.
  tolerations:
    - key: cluster.open-cluster-management.io/unreachable
      operator: Exists
    - key: cluster.open-cluster-management.io/unavailable
      operator: Exists
---
apiVersion: policy.open-cluster-management.io/v1
kind: PlacementBinding
metadata:
  name: mtu-1354-wave-3
  namespace: network-changes
placementRef:
  apiGroup: cluster.open-cluster-management.io
  kind: Placement
  name: mtu-1354-wave-3
subjects:
  - apiGroup: policy.open-cluster-management.io
    kind: Policy
    name: mtu-1354
  - apiGroup: policy.open-cluster-management.io
    kind: Policy
    name: mtu-1354-wave-3
