# The pod's own node reboots in every migration. So these rules drop the pod's
# labels, and count from times that the cluster stores wherever there is one.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: cnoctl
spec:
  groups:
    - name: cnoctl.rules
      rules:
        - alert: NetworkWorkflowStalled
          # The last 15 minutes give a workflow time to move once a block has cleared.
          expr: |
            (
              time() - max by (namespace, kind) (cnoctl_workflow_last_progress_timestamp_seconds) > 45 * 60
              unless on (namespace) cnoctl_workflow_blocked
            ) or (
              max by (namespace, kind) (cnoctl_workflow_step)
              and on (namespace) cnoctl_workflow_blocked{cause="Stalled"}
            )
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: A network workflow has stopped moving.
            description: The {{ $labels.kind }} workflow, or one of its pools, has made no progress for over an hour, with no known cause. cnoctl status shows what it waits for.
        - alert: NetworkWorkflowBlocked
          expr: |
            time() - max by (namespace, cause) (
              cnoctl_workflow_blocked_since_timestamp_seconds{cause!~"Stalled|AwaitingApproval|Paused|PausedAfterStep|PausedAfterPool|AwaitingConfirmation|ManualReboot"}
            ) > 15 * 60
          labels:
            severity: warning
          annotations:
            summary: A network workflow is blocked by a fault.
            description: The network workflow has been blocked by {{ $labels.cause }} for over 15 minutes. cnoctl status names the fault and the next command.
        - alert: NetworkWorkflowUnapproved
          expr: |
            time() - max by (namespace) (cnoctl_workflow_blocked_since_timestamp_seconds{cause="AwaitingApproval"}) > 60 * 60
          labels:
            severity: warning
          annotations:
            summary: A network change waits for approval.
            description: An edit that reboots nodes has waited for over an hour, and none of it is applied. Review it with cnoctl status, then run cnoctl approve or undo it.
        - alert: NetworkMigrationHalfDone
          # Either a person holds the workflow, or there is none and no machine is moving.
          expr: |
            max by (namespace) (cnoctl_workflow_blocked{cause=~"Paused|PausedAfterStep|PausedAfterPool|AwaitingConfirmation|ManualReboot"})
            or (
              max by (namespace) (cnoctl_migration_unfinished) == 1
              unless on (namespace) cnoctl_workflow_step
              unless on (namespace) changes(cnoctl_pool_updated_machines[30m]) > 0
            )
          for: 2h
          labels:
            severity: warning
          annotations:
            summary: A network migration is left half done.
            description: A network change is part way through, and nothing has advanced it for over two hours. cnoctl status shows how to finish it.
