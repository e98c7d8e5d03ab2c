# For `promtool test rules`. Each alert has a series that fires it, and one that should not.
rule_files: [../../helm/cropsteer/files/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: stale and missing
    interval: 1m
    input_series:
      - { series: 'cropsteer_evaluator_last_success_timestamp_seconds{job="stuck"}', values: 0x200 }
      - { series: 'cropsteer_evaluator_last_success_timestamp_seconds{job="well"}', values: 0+60x200 }
    alert_rule_test:
      - { eval_time: 170m, alertname: CropsteerEvaluationStale }
      - eval_time: 190m
        alertname: CropsteerEvaluationStale
        exp_alerts:
          - exp_labels: { job: stuck, severity: warning }
            exp_annotations: { summary: "The evaluator has not finished a run for over 3 hours, so new versions wait." }
      - { eval_time: 300m, alertname: CropsteerEvaluationMissing }
      - eval_time: 400m
        alertname: CropsteerEvaluationMissing
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: No evaluator has reported a success for 3 hours. }

  - name: failing
    interval: 1m
    input_series:
      - { series: 'cropsteer_evaluator_last_run_succeeded{job="down"}', values: 0x20 }
      - { series: 'cropsteer_evaluator_last_run_succeeded{job="blip"}', values: 1x10 0x5 1x5 }
      - { series: 'cropsteer_evaluator_last_run_failures{job="partly"}', values: 1x20 }
      - { series: 'cropsteer_evaluator_last_run_failures{job="blip"}', values: 0x20 }
      - { series: 'cropsteer_evaluation_failed{policy="wheat",version="1"}', values: 1x20 }
      - { series: 'cropsteer_evaluation_failed{policy="wheat",version="2"}', values: 0x20 }
      - { series: 'cropsteer_evaluation_failed{policy="wheat",version="3"}', values: 1x20 }
      - { series: 'cropsteer_evaluation_role{policy="wheat",version="2",role="champion"}', values: 1x20 }
      - { series: 'cropsteer_evaluation_role{policy="wheat",version="3",role="newest"}', values: 1x20 }
    alert_rule_test:
      - eval_time: 15m
        alertname: CropsteerEvaluationFailing
        exp_alerts:
          - exp_labels: { job: down, severity: warning }
            exp_annotations: &failing { summary: "The evaluator's last run failed, in whole or in part. Its log names the cause." }
          - exp_labels: { job: partly, severity: warning }
            exp_annotations: *failing
      - eval_time: 1m
        alertname: CropsteerVersionBroken
        exp_alerts:
          - exp_labels: { policy: wheat, version: "3", severity: warning }
            exp_annotations: { summary: "wheat@3 could not be scored. `cropsteer list wheat` says why." }

  - name: profit
    interval: 1m
    input_series:
      # A worse version is made the champion of `fell`, and a better one of `rose`.
      - { series: 'cropsteer_evaluation_profit_deterministic{policy="fell",version="1"}', values: 2800x60 }
      - { series: 'cropsteer_evaluation_profit_deterministic{policy="fell",version="2"}', values: 2500x60 }
      - { series: 'cropsteer_evaluation_role{policy="fell",version="1",role="champion"}', values: 1x29 stale }
      - { series: 'cropsteer_evaluation_role{policy="fell",version="2",role="champion"}', values: _x30 1x30 }
      - { series: 'cropsteer_evaluation_role{policy="fell",version="2",role="newest"}', values: 1x60 }
      - { series: 'cropsteer_evaluation_profit_deterministic{policy="rose",version="1"}', values: -200x60 }
      - { series: 'cropsteer_evaluation_profit_deterministic{policy="rose",version="2"}', values: 2800x60 }
      - { series: 'cropsteer_evaluation_role{policy="rose",version="1",role="champion"}', values: 1x29 stale }
      - { series: 'cropsteer_evaluation_role{policy="rose",version="2",role="champion"}', values: _x30 1x30 }
      - { series: 'cropsteer_evaluation_role{policy="rose",version="2",role="newest"}', values: 1x60 }
    alert_rule_test:
      - { eval_time: 20m, alertname: CropsteerProfitFell }
      - eval_time: 20m
        alertname: CropsteerNewestVersionWorse
        exp_alerts:
          - exp_labels: { policy: fell, severity: info }
            exp_annotations: { summary: The newest version of fell scores over 5% less than its champion. Look at the training. }
      - eval_time: 45m
        alertname: CropsteerProfitFell
        exp_alerts:
          - exp_labels: { policy: fell, severity: warning }
            exp_annotations: { summary: The champion of fell scores over 5% less than a champion of the last day. }

  - name: server
    interval: 1m
    input_series:
      - { series: 'cropsteer_server_calls_total{job="ill",status="OK"}', values: 0+90x90 }
      - { series: 'cropsteer_server_calls_total{job="ill",status="INTERNAL"}', values: 0+10x90 }
      - { series: 'cropsteer_server_calls_total{job="well",status="OK"}', values: 0+50x90 }
      - { series: 'cropsteer_server_calls_total{job="well",status="INVALID_ARGUMENT"}', values: 0+50x90 }
      - { series: 'cropsteer_server_policy_load_failing{job="ill",policy="wheat"}', values: 1x90 }
      - { series: 'cropsteer_server_policy_load_failing{job="well",policy="wheat"}', values: 0x90 }
      - { series: 'cropsteer_server_registry_up{job="ill"}', values: 0x90 }
      - { series: 'cropsteer_server_registry_up{job="well"}', values: 1x90 }
      - { series: 'cropsteer_server_credentials_stale{job="ill"}', values: 1x90 }
      - { series: 'cropsteer_server_credentials_stale{job="well"}', values: 0x90 }
      - { series: 'cropsteer_server_fields_total{policy="wheat",version="1",outcome="answered"}', values: 0+100x90 }
      - { series: 'cropsteer_server_observations_clipped_total{policy="wheat",variable="SM"}', values: 0+50x90 }
      - { series: 'cropsteer_server_observations_clipped_total{policy="wheat",variable="TRA"}', values: 0+5x90 }
      - { series: 'cropsteer_server_observations_clipped_total{policy="wheat",variable="WWLOW"}', values: 0+90x90 }
    alert_rule_test:
      - eval_time: 20m
        alertname: CropsteerServerErrors
        exp_alerts:
          - exp_labels: { job: ill, severity: critical }
            exp_annotations: { summary: "10% of calls fail on the server's side." }
      - eval_time: 20m
        alertname: CropsteerReloadFailed
        exp_alerts:
          - exp_labels: { job: ill, policy: wheat, severity: critical }
            exp_annotations: { summary: A server cannot load the champion or canary of wheat. }
      - eval_time: 20m
        alertname: CropsteerRegistryUnreachable
        exp_alerts:
          - exp_labels: { job: ill, severity: warning }
            exp_annotations: { summary: "A server cannot read the registry, so it would miss a promotion or a rollback." }
      - eval_time: 20m
        alertname: CropsteerCredentialsStale
        exp_alerts:
          - exp_labels: { job: ill, severity: warning }
            exp_annotations: { summary: "A server cannot use its changed token or certificate file, and keeps the old one." }
      - eval_time: 80m
        alertname: CropsteerObservationsOutOfRange
        exp_alerts:
          - exp_labels: { policy: wheat, variable: SM, severity: warning }
            exp_annotations: { summary: "SM is outside the range of wheat in 50% of fields. Check the callers' units." }
