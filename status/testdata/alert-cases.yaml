# For promtool test rules. A sample is a minute, and time starts at zero.
# Each case asks which alerts fire, so it also shows that no other does.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: a long, healthy migration, through a restart of the pod
    interval: 1m
    input_series:
      - {series: 'cnoctl_workflow_last_progress_timestamp_seconds{namespace="n",pod="a",kind="MTUMigration"}', values: 0+60x100 stale}
      - {series: 'cnoctl_workflow_step{namespace="n",pod="a",kind="MTUMigration"}', values: 1x100 stale}
      - {series: 'cnoctl_migration_unfinished{namespace="n",pod="a"}', values: 1x100 stale}
      - {series: 'cnoctl_workflow_last_progress_timestamp_seconds{namespace="n",pod="b",kind="MTUMigration"}', values: _x105 6000+60x200}
      - {series: 'cnoctl_workflow_step{namespace="n",pod="b",kind="MTUMigration"}', values: _x105 2x200}
      - {series: 'cnoctl_migration_unfinished{namespace="n",pod="b"}', values: _x105 1x200}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS[5h])', eval_time: 5h, exp_samples: []}

  - name: no progress, until there is some
    interval: 1m
    input_series:
      - {series: 'cnoctl_workflow_last_progress_timestamp_seconds{namespace="n",kind="MTUMigration"}', values: 0x179 10800x10}
      - {series: 'cnoctl_workflow_step{namespace="n",kind="MTUMigration"}', values: 1x190}
      - {series: 'cnoctl_migration_unfinished{namespace="n"}', values: 1x190}
    promql_expr_test:
      - {expr: &firing 'count by (alertname) (ALERTS{alertstate="firing"})', eval_time: 60m, exp_samples: []}
      - {expr: *firing, eval_time: 61m, exp_samples: &stalled [{labels: '{alertname="NetworkWorkflowStalled"}', value: 1}]}
      - {expr: *firing, eval_time: 179m, exp_samples: *stalled}
      - {expr: *firing, eval_time: 180m, exp_samples: []}
    alert_rule_test:
      - alertname: NetworkWorkflowStalled
        eval_time: 61m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: "n", kind: MTUMigration}
            exp_annotations:
              summary: A network workflow has stopped moving.
              description: The MTUMigration workflow, or one of its pools, has made no progress for over an hour, with no known cause. cnoctl status shows what it waits for.

  - name: one pool stalls while another moves
    interval: 1m
    input_series:
      - {series: 'cnoctl_workflow_last_progress_timestamp_seconds{namespace="n",kind="IPsecEnable"}', values: 0+60x90}
      - {series: 'cnoctl_workflow_step{namespace="n",kind="IPsecEnable"}', values: 1x90}
      - {series: 'cnoctl_workflow_blocked{namespace="n",cause="Stalled"}', values: _x45 1x45}
      - {series: 'cnoctl_workflow_blocked_since_timestamp_seconds{namespace="n",cause="Stalled"}', values: _x45 2700x45}
    promql_expr_test:
      - {expr: *firing, eval_time: 59m, exp_samples: []}
      - {expr: *firing, eval_time: 90m, exp_samples: *stalled}

  - name: a fault counts from its start, whichever pod reports it, and is no stall
    interval: 1m
    input_series:
      - {series: 'cnoctl_workflow_last_progress_timestamp_seconds{namespace="n",kind="MTUMigration"}', values: 0x120}
      - {series: 'cnoctl_workflow_blocked{namespace="n",cause="DrainBlocked"}', values: 1x99 stale}
      - {series: 'cnoctl_workflow_blocked_since_timestamp_seconds{namespace="n",pod="a",cause="DrainBlocked"}', values: 0x9 stale}
      - {series: 'cnoctl_workflow_blocked_since_timestamp_seconds{namespace="n",pod="b",cause="DrainBlocked"}', values: _x14 0x85 stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 15m, exp_samples: []}
      - {expr: *firing, eval_time: 99m, exp_samples: [{labels: '{alertname="NetworkWorkflowBlocked"}', value: 1}]}
      - {expr: *firing, eval_time: 114m, exp_samples: []}
    alert_rule_test:
      - alertname: NetworkWorkflowBlocked
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: "n", cause: DrainBlocked}
            exp_annotations:
              summary: A network workflow is blocked by a fault.
              description: The network workflow has been blocked by DrainBlocked for over 15 minutes. cnoctl status names the fault and the next command.

  - name: an edit waits for approval
    interval: 1m
    input_series:
      - {series: 'cnoctl_workflow_last_progress_timestamp_seconds{namespace="n",kind="MTUMigration"}', values: 0x179 stale}
      - {series: 'cnoctl_workflow_blocked{namespace="n",cause="AwaitingApproval"}', values: 1x179 stale}
      - {series: 'cnoctl_workflow_blocked_since_timestamp_seconds{namespace="n",cause="AwaitingApproval"}', values: 0x179 stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 60m, exp_samples: []}
      - {expr: *firing, eval_time: 61m, exp_samples: &unapproved [{labels: '{alertname="NetworkWorkflowUnapproved"}', value: 1}]}
      - {expr: *firing, eval_time: 179m, exp_samples: *unapproved}
      - {expr: *firing, eval_time: 180m, exp_samples: []}

  - name: each hold that a person chose, and forgot
    interval: 1m
    input_series:
      - {series: 'cnoctl_workflow_last_progress_timestamp_seconds{namespace="a",kind="MTUMigration"}', values: 0x130}
      - {series: 'cnoctl_workflow_blocked{namespace="a",cause="Paused"}', values: 1x130}
      - {series: 'cnoctl_workflow_blocked{namespace="b",cause="PausedAfterStep"}', values: 1x130}
      - {series: 'cnoctl_workflow_blocked{namespace="c",cause="AwaitingConfirmation"}', values: 1x130}
      - {series: 'cnoctl_workflow_blocked{namespace="d",cause="ManualReboot"}', values: 1x130}
      - {series: 'cnoctl_workflow_blocked_since_timestamp_seconds{namespace="a",cause="Paused"}', values: 0x130}
      - {series: 'cnoctl_workflow_blocked_since_timestamp_seconds{namespace="b",cause="PausedAfterStep"}', values: 0x130}
      - {series: 'cnoctl_workflow_blocked_since_timestamp_seconds{namespace="c",cause="AwaitingConfirmation"}', values: 0x130}
      - {series: 'cnoctl_workflow_blocked_since_timestamp_seconds{namespace="d",cause="ManualReboot"}', values: 0x130}
    promql_expr_test:
      - {expr: *firing, eval_time: 119m, exp_samples: []}
      - {expr: *firing, eval_time: 120m, exp_samples: [{labels: '{alertname="NetworkMigrationHalfDone"}', value: 4}]}

  - name: a migration by hand rolls for three hours, and is closed three hours later
    interval: 1m
    input_series:
      - {series: 'cnoctl_migration_unfinished{namespace="n"}', values: 1x359 0x130}
      - {series: 'cnoctl_pool_updated_machines{namespace="n",pool="worker"}', values: 0+1x180 180x309}
    promql_expr_test:
      - {expr: *firing, eval_time: 325m, exp_samples: []}
      - {expr: *firing, eval_time: 335m, exp_samples: [{labels: '{alertname="NetworkMigrationHalfDone"}', value: 1}]}
      - {expr: *firing, eval_time: 360m, exp_samples: []}
      - {expr: *firing, eval_time: 490m, exp_samples: []}
