# Generated from internal/config/networkchange by make docs.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: networkchanges.cnoctl.io
spec:
  group: cnoctl.io
  names:
    kind: NetworkChange
    listKind: NetworkChangeList
    plural: networkchanges
    singular: networkchange
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.workflow
      name: Workflow
      type: string
    - jsonPath: .spec.ticket
      name: Ticket
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: NetworkChange is one change to the cluster's network. Creating
          it is consent, and it runs once.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              abort:
                type: boolean
              edit:
                properties:
                  clusterConfig:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  operatorConfig:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              hosts:
                properties:
                  interfaces:
                    items:
                      type: string
                    type: array
                  mtu:
                    format: int64
                    type: integer
                type: object
                x-kubernetes-preserve-unknown-fields: true
              madeFor:
                properties:
                  cluster:
                    properties:
                      api:
                        type: string
                      id:
                        type: string
                      name:
                        type: string
                      release:
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  plan:
                    properties:
                      digest:
                        type: string
                      directEdits:
                        items:
                          type: string
                        type: array
                      from:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      kind:
                        type: string
                      pools:
                        items:
                          properties:
                            atOnce:
                              format: int64
                              type: integer
                            name:
                              type: string
                            nodes:
                              format: int64
                              type: integer
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      steps:
                        items:
                          properties:
                            patch:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            proofs:
                              items:
                                type: string
                              type: array
                            reboots:
                              type: boolean
                            summary:
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              options:
                properties:
                  evenIfMigrating:
                    type: boolean
                  fewestReboots:
                    type: boolean
                  force:
                    type: boolean
                  hostMTU:
                    format: int64
                    type: integer
                  ignoreBudgets:
                    type: boolean
                  live:
                    type: boolean
                  pauseAfterStep:
                    type: boolean
                  skipProofs:
                    items:
                      type: string
                    type: array
                type: object
                x-kubernetes-preserve-unknown-fields: true
              paused:
                type: boolean
              schedule:
                properties:
                  holdAfter:
                    items:
                      type: string
                    type: array
                  nodeTime:
                    type: string
                  poolOrder:
                    items:
                      type: string
                    type: array
                  proceed:
                    type: string
                  windows:
                    items:
                      type: string
                    type: array
                type: object
                x-kubernetes-preserve-unknown-fields: true
              ticket:
                type: string
            required:
            - edit
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            default:
              observedGeneration: -1
            properties:
              commit:
                type: string
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      format: int64
                      type: integer
                    reason:
                      type: string
                    status:
                      type: string
                    type:
                      type: string
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              digest:
                type: string
              ending:
                properties:
                  at:
                    format: date-time
                    type: string
                  message:
                    type: string
                  reason:
                    type: string
                  succeeded:
                    type: boolean
                type: object
                x-kubernetes-preserve-unknown-fields: true
              observedGeneration:
                format: int64
                type: integer
              workflow:
                type: string
            type: object
            x-kubernetes-preserve-unknown-fields: true
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: spec.edit cannot change once the change has begun, as only spec.schedule,
            spec.paused and spec.abort can; make a new NetworkChange under another
            name
          rule: '!has(oldSelf.status) || !has(oldSelf.status.digest) || (has(self.spec.edit)
            ? has(oldSelf.spec.edit) && self.spec.edit == oldSelf.spec.edit : !has(oldSelf.spec.edit))'
        - message: spec.hosts cannot change once the change has begun, as only spec.schedule,
            spec.paused and spec.abort can; make a new NetworkChange under another
            name
          rule: '!has(oldSelf.status) || !has(oldSelf.status.digest) || (has(self.spec.hosts)
            ? has(oldSelf.spec.hosts) && self.spec.hosts == oldSelf.spec.hosts : !has(oldSelf.spec.hosts))'
        - message: spec.madeFor cannot change once the change has begun, as only spec.schedule,
            spec.paused and spec.abort can; make a new NetworkChange under another
            name
          rule: '!has(oldSelf.status) || !has(oldSelf.status.digest) || (has(self.spec.madeFor)
            ? has(oldSelf.spec.madeFor) && self.spec.madeFor == oldSelf.spec.madeFor
            : !has(oldSelf.spec.madeFor))'
        - message: spec.options cannot change once the change has begun, as only spec.schedule,
            spec.paused and spec.abort can; make a new NetworkChange under another
            name
          rule: '!has(oldSelf.status) || !has(oldSelf.status.digest) || (has(self.spec.options)
            ? has(oldSelf.spec.options) && self.spec.options == oldSelf.spec.options
            : !has(oldSelf.spec.options))'
        - message: spec.ticket cannot change once the change has begun, as only spec.schedule,
            spec.paused and spec.abort can; make a new NetworkChange under another
            name
          rule: '!has(oldSelf.status) || !has(oldSelf.status.digest) || (has(self.spec.ticket)
            ? has(oldSelf.spec.ticket) && self.spec.ticket == oldSelf.spec.ticket
            : !has(oldSelf.spec.ticket))'
    served: true
    storage: true
    subresources:
      status: {}
