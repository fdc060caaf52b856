# The network add-ons that virtual machines usually need. See docs/tasks/addons.md.
apiVersion: networkaddonsoperator.network.kubevirt.io/v1
kind: NetworkAddonsConfig
metadata:
  name: cluster
spec:
  multus: {}
  linuxBridge: {}
  # A random range. To choose one, give rangeStart and rangeEnd.
  kubeMacPool: {}
