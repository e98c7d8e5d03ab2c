groups:
  - name: cropsteer-evaluator
    rules:
      - alert: CropsteerEvaluationStale
        expr: time() - cropsteer_evaluator_last_success_timestamp_seconds > 3 * 3600
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The evaluator has not finished a run for over 3 hours, so new versions wait.

      # A restarted Pushgateway is empty until the next run.
      - alert: CropsteerEvaluationMissing
        expr: absent(cropsteer_evaluator_last_success_timestamp_seconds)
        for: 3h
        labels: { severity: warning }
        annotations:
          summary: No evaluator has reported a success for 3 hours.

      - alert: CropsteerEvaluationFailing
        expr: cropsteer_evaluator_last_run_succeeded == 0 or cropsteer_evaluator_last_run_failures > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The evaluator's last run failed, in whole or in part. Its log names the cause.

      - alert: CropsteerVersionBroken
        expr: cropsteer_evaluation_failed == 1 and ignoring (role) cropsteer_evaluation_role
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.policy }}@{{ $labels.version }} could not be scored. `cropsteer list {{ $labels.policy }}` says why."

      - alert: CropsteerProfitFell
        expr: |
          (
            max without (version) (
              max_over_time((cropsteer_evaluation_profit_deterministic and ignoring (role) cropsteer_evaluation_role{role="champion"})[1d:5m])
            )
            - max without (version) (cropsteer_evaluation_profit_deterministic and ignoring (role) cropsteer_evaluation_role{role="champion"})
          )
          / abs(max without (version) (cropsteer_evaluation_profit_deterministic and ignoring (role) cropsteer_evaluation_role{role="champion"}))
          > 0.05
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The champion of {{ $labels.policy }} scores over 5% less than a champion of the last day.

      - alert: CropsteerNewestVersionWorse
        expr: |
          (
            max without (version) (cropsteer_evaluation_profit_deterministic and ignoring (role) cropsteer_evaluation_role{role="champion"})
            - max without (version) (cropsteer_evaluation_profit_deterministic and ignoring (role) cropsteer_evaluation_role{role="newest"})
          )
          / abs(max without (version) (cropsteer_evaluation_profit_deterministic and ignoring (role) cropsteer_evaluation_role{role="champion"}))
          > 0.05
        for: 5m
        labels: { severity: info }
        annotations:
          summary: The newest version of {{ $labels.policy }} scores over 5% less than its champion. Look at the training.

  - name: cropsteer-server
    rules:
      # A caller's own mistakes, such as INVALID_ARGUMENT, do not count.
      - alert: CropsteerServerErrors
        expr: |
          sum by (namespace, job) (rate(cropsteer_server_calls_total{status=~"INTERNAL|UNKNOWN|UNAVAILABLE|RESOURCE_EXHAUSTED|DEADLINE_EXCEEDED"}[5m]))
          / sum by (namespace, job) (rate(cropsteer_server_calls_total[5m]))
          > 0.01
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls fail on the server's side."

      - alert: CropsteerReloadFailed
        expr: max by (namespace, job, policy) (cropsteer_server_policy_load_failing) == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: A server cannot load the champion or canary of {{ $labels.policy }}.

      - alert: CropsteerRegistryUnreachable
        expr: min by (namespace, job) (cropsteer_server_registry_up) == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: A server cannot read the registry, so it would miss a promotion or a rollback.

      - alert: CropsteerCredentialsStale
        expr: max by (namespace, job) (cropsteer_server_credentials_stale) == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: A server cannot use its changed token or certificate file, and keeps the old one.

      # WWLOW is left out: ordinary seasons spend weeks below its range.
      - alert: CropsteerObservationsOutOfRange
        expr: |
          sum by (namespace, job, policy, variable) (rate(cropsteer_server_observations_clipped_total{variable!="WWLOW"}[1h]))
          / ignoring (variable) group_left
          sum by (namespace, job, policy) (rate(cropsteer_server_fields_total{outcome="answered"}[1h]))
          > 0.25
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.variable }} is outside the range of {{ $labels.policy }} in {{ $value | humanizePercentage }} of fields. Check the callers' units."
