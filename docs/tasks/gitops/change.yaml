# One file for each change. It has no madeFor, so it fits any cluster.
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
