{{- if .Values.monitoring.dashboard }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "cropsteer.metadata" (list . "-dashboard" "monitoring") | nindent 2 }}
    {{- with .Values.monitoring.dashboardLabels }}{{ toYaml . | nindent 4 }}{{ end }}
data:
  cropsteer.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
