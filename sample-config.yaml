# Try it:  cnoctl validate -f sample-config.yaml
#          cnoctl render -f sample-config.yaml
# Every field is in docs/reference/configuration.md.
apiVersion: operator.openshift.io/v1
kind: Network
metadata:
  name: cluster
spec:
  clusterNetwork:
    - cidr: 10.128.0.0/14
      hostPrefix: 23
  serviceNetwork:
    - 172.30.0.0/16
  defaultNetwork:
    type: OVNKubernetes
    ovnKubernetesConfig:
      mtu: 1400
  additionalNetworks:
    - name: storage
      namespace: default
      type: SimpleMacvlan
      simpleMacvlanConfig:
        master: eth1
        ipamConfig:
          type: DHCP
