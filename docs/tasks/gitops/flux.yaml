# Syncs a folder that holds the two Network objects and the NetworkChanges.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: cluster-network
  namespace: flux-system
spec:
  sourceRef:
    kind: GitRepository
    name: flux-system
  path: ./prod-1/network
  interval: 10m
  # Deleting a Network object or a MachineConfig is no job for a sync.
  prune: false
  # With force, Flux may answer a refused edit by deleting the object and creating it again.
  force: false
  # Ready only once every NetworkChange is. A longer change fails the check, and is checked again.
  wait: true
  timeout: 5m
  retryInterval: 1m
  # This needs kustomize-controller 1.9.
  ignore:
    - target:
        group: operator.openshift.io
        kind: Network
        name: cluster
      paths:
        - /spec/migration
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
    - target:
        group: config.openshift.io
        kind: Network
        name: cluster
      paths:
        - /spec/clusterNetwork
        - /spec/serviceNetwork
        - /spec/networkType
    # The rest belongs in whichever Kustomization holds these objects.
    - target:
        group: machineconfiguration.openshift.io
        kind: MachineConfigPool
      paths:
        - /spec/paused
    # Repeat this rule for each MachineConfig that cnoctl tells you to add, such as an arbiter's.
    - target:
        group: machineconfiguration.openshift.io
        kind: MachineConfig
        name: 99-master-cnoctl-host-mtu
      paths:
        - /metadata/annotations/cnoctl.io~1uplink
        - /spec/config
    - target:
        group: machineconfiguration.openshift.io
        kind: MachineConfig
        name: 99-worker-cnoctl-host-mtu
      paths:
        - /metadata/annotations/cnoctl.io~1uplink
        - /spec/config
