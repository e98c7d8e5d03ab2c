{{- if .Values.training.enabled }}
{{ include "cropsteer.trainerJob" (list . "training" (list "cropsteer" "train")) }}
{{- end }}
