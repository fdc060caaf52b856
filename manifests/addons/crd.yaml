# Generated from internal/addons/api by make docs.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    networkoperator.openshift.io/create-only: "true"
  name: networkaddonsconfigs.networkaddonsoperator.network.kubevirt.io
spec:
  group: networkaddonsoperator.network.kubevirt.io
  names:
    kind: NetworkAddonsConfig
    listKind: NetworkAddonsConfigList
    plural: networkaddonsconfigs
    singular: networkaddonsconfig
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Available")].status
      name: Available
      type: string
    - jsonPath: .status.conditions[?(@.type=="Degraded")].status
      name: Degraded
      type: string
    - jsonPath: .status.conditions[?(@.type=="WorkflowComplete")].reason
      name: Workflow
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: NetworkAddonsConfig requests network add-ons, each by the presence
          of its field.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              imagePullPolicy:
                type: string
              kubeMacPool:
                properties:
                  rangeEnd:
                    type: string
                  rangeStart:
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              kubeSecondaryDNS:
                properties:
                  domain:
                    type: string
                  nameServerIP:
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              kubevirtIpamController:
                properties:
                  defaultNetworkNADNamespace:
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              linuxBridge:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              macvtap:
                properties:
                  devicePluginConfig:
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              multus:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              multusDynamicNetworks:
                properties:
                  hostCRISocketPath:
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              nmstate:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              ovs:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              placementConfiguration:
                properties:
                  infra:
                    properties:
                      affinity:
                        description: A pod's affinity.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      nodeSelector:
                        additionalProperties:
                          type: string
                        type: object
                      tolerations:
                        items:
                          properties:
                            effect:
                              type: string
                            key:
                              type: string
                            operator:
                              type: string
                            tolerationSeconds:
                              format: int64
                              type: integer
                            value:
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  workloads:
                    properties:
                      affinity:
                        description: A pod's affinity.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      nodeSelector:
                        additionalProperties:
                          type: string
                        type: object
                      tolerations:
                        items:
                          properties:
                            effect:
                              type: string
                            key:
                              type: string
                            operator:
                              type: string
                            tolerationSeconds:
                              format: int64
                              type: integer
                            value:
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              selfSignConfiguration:
                properties:
                  caOverlapInterval:
                    type: string
                  caRotateInterval:
                    type: string
                  certOverlapInterval:
                    type: string
                  certRotateInterval:
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              tlsSecurityProfile:
                properties:
                  custom:
                    properties:
                      ciphers:
                        items:
                          type: string
                        type: array
                      minTLSVersion:
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  intermediate:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  modern:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  old:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type:
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            properties:
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    reason:
                      type: string
                    status:
                      type: string
                    type:
                      type: string
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              containers:
                items:
                  properties:
                    image:
                      type: string
                    name:
                      type: string
                    parentKind:
                      type: string
                    parentName:
                      type: string
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              observedGeneration:
                format: int64
                type: integer
              observedVersion:
                type: string
              operatorVersion:
                type: string
              targetVersion:
                type: string
            type: object
            x-kubernetes-preserve-unknown-fields: true
        type: object
        x-kubernetes-validations:
        - message: only the object named cluster has any effect; rename it
          rule: self.metadata.name == 'cluster'
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Available")].status
      name: Available
      type: string
    - jsonPath: .status.conditions[?(@.type=="Degraded")].status
      name: Degraded
      type: string
    - jsonPath: .status.conditions[?(@.type=="WorkflowComplete")].reason
      name: Workflow
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: NetworkAddonsConfig requests network add-ons, each by the presence
          of its field.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              imagePullPolicy:
                type: string
              kubeMacPool:
                properties:
                  rangeEnd:
                    type: string
                  rangeStart:
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              kubeSecondaryDNS:
                properties:
                  domain:
                    type: string
                  nameServerIP:
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              kubevirtIpamController:
                properties:
                  defaultNetworkNADNamespace:
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              linuxBridge:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              macvtap:
                properties:
                  devicePluginConfig:
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              multus:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              multusDynamicNetworks:
                properties:
                  hostCRISocketPath:
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              nmstate:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              ovs:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              placementConfiguration:
                properties:
                  infra:
                    properties:
                      affinity:
                        description: A pod's affinity.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      nodeSelector:
                        additionalProperties:
                          type: string
                        type: object
                      tolerations:
                        items:
                          properties:
                            effect:
                              type: string
                            key:
                              type: string
                            operator:
                              type: string
                            tolerationSeconds:
                              format: int64
                              type: integer
                            value:
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  workloads:
                    properties:
                      affinity:
                        description: A pod's affinity.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      nodeSelector:
                        additionalProperties:
                          type: string
                        type: object
                      tolerations:
                        items:
                          properties:
                            effect:
                              type: string
                            key:
                              type: string
                            operator:
                              type: string
                            tolerationSeconds:
                              format: int64
                              type: integer
                            value:
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              selfSignConfiguration:
                properties:
                  caOverlapInterval:
                    type: string
                  caRotateInterval:
                    type: string
                  certOverlapInterval:
                    type: string
                  certRotateInterval:
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              tlsSecurityProfile:
                properties:
                  custom:
                    properties:
                      ciphers:
                        items:
                          type: string
                        type: array
                      minTLSVersion:
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  intermediate:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  modern:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  old:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type:
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            properties:
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    reason:
                      type: string
                    status:
                      type: string
                    type:
                      type: string
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              containers:
                items:
                  properties:
                    image:
                      type: string
                    name:
                      type: string
                    parentKind:
                      type: string
                    parentName:
                      type: string
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              observedGeneration:
                format: int64
                type: integer
              observedVersion:
                type: string
              operatorVersion:
                type: string
              targetVersion:
                type: string
            type: object
            x-kubernetes-preserve-unknown-fields: true
        type: object
        x-kubernetes-validations:
        - message: only the object named cluster has any effect; rename it
          rule: self.metadata.name == 'cluster'
    served: true
    storage: false
    subresources:
      status: {}
