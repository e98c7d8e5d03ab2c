{{- $evaluator := .Values.evaluator }}
{{- if $evaluator.enabled }}
{{- $name := include "cropsteer.name" . }}
{{- $env := dict
  "CROPSTEER_EPISODES" (int $evaluator.episodes)
  "CROPSTEER_PROMOTE" $evaluator.promote
  "CROPSTEER_JOB" (printf "%s.%s" $name .Release.Namespace)
  "CROPSTEER_PUSHGATEWAY" (.Values.pushgateway.url | default (printf "http://%s-pushgateway:9091" $name)) }}
apiVersion: batch/v1
kind: CronJob
metadata: {{- include "cropsteer.metadata" (list . "-evaluator" "evaluator") | nindent 2 }}
spec:
  schedule: {{ quote $evaluator.schedule }}
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 300
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 3
  jobTemplate:
    metadata:
      labels: {{- include "cropsteer.selector" (list . "evaluator") | nindent 8 }}
    spec:
      activeDeadlineSeconds: {{ int $evaluator.deadlineSeconds }}
      # The next run takes up whatever this one leaves.
      backoffLimit: 0
      template:
        {{- include "cropsteer.registryPod" (dict
          "root" . "component" "evaluator" "image" "evaluator" "role" "writer"
          "command" (list "cropsteer" "evaluate" "--new")
          "env" (mergeOverwrite $env $evaluator.env) "resources" $evaluator.resources
          "pod" "restartPolicy: Never") | nindent 8 }}
{{- end }}
