# Syncs a folder that holds the two Network objects and the NetworkChanges.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: cluster-network
  namespace: openshift-gitops
spec:
  project: default
  source:
    repoURL: https://git.example.com/clusters.git
    targetRevision: main
    path: prod-1/network
  destination:
    server: https://kubernetes.default.svc
  syncPolicy:
    automated:
      selfHeal: true
      # Deleting a Network object or a MachineConfig is no job for a sync.
      prune: false
    syncOptions:
      - ServerSideApply=true
      # Without this, the fields below are left out of the comparison, but a sync still writes them.
      - RespectIgnoreDifferences=true
      - ApplyOutOfSyncOnly=true
  # Argo CD keeps an ignored field by writing the value that it last saw. So do not list
  # /spec/migration, which Git never holds: a sync could bring back a migration that has just ended.
  ignoreDifferences:
    - group: operator.openshift.io
      kind: Network
      name: cluster
      jsonPointers:
        - /spec/clusterNetwork
        - /spec/serviceNetwork
        - /spec/defaultNetwork/type
        - /spec/defaultNetwork/openshiftSDNConfig
        - /spec/defaultNetwork/ovnKubernetesConfig/mtu
        - /spec/defaultNetwork/ovnKubernetesConfig/ipsecConfig
        - /spec/defaultNetwork/ovnKubernetesConfig/gatewayConfig
        - /spec/defaultNetwork/ovnKubernetesConfig/ipv4
        - /spec/defaultNetwork/ovnKubernetesConfig/ipv6
        - /spec/defaultNetwork/ovnKubernetesConfig/v4InternalSubnet
        - /spec/defaultNetwork/ovnKubernetesConfig/v6InternalSubnet
    - group: config.openshift.io
      kind: Network
      name: cluster
      jsonPointers:
        - /spec/clusterNetwork
        - /spec/serviceNetwork
        - /spec/networkType
    # The rest belongs in whichever Application holds these objects.
    - group: machineconfiguration.openshift.io
      kind: MachineConfigPool
      jsonPointers:
        - /spec/paused
    # Repeat this rule for each MachineConfig that cnoctl tells you to add, such as an arbiter's.
    - group: machineconfiguration.openshift.io
      kind: MachineConfig
      name: 99-master-cnoctl-host-mtu
      jsonPointers:
        - /metadata/annotations/cnoctl.io~1uplink
        - /spec/config
    - group: machineconfiguration.openshift.io
      kind: MachineConfig
      name: 99-worker-cnoctl-host-mtu
      jsonPointers:
        - /metadata/annotations/cnoctl.io~1uplink
        - /spec/config
