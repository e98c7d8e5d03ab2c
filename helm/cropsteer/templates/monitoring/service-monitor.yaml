{{- if .Values.monitoring.serviceMonitor }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "cropsteer.metadata" (list . "" "monitoring") | nindent 2 }}
    {{- with .Values.monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels: {{- include "cropsteer.releaseLabels" . | nindent 6 }}
  endpoints:
    # The servers and the Pushgateway, whose pushed labels have to win.
    - port: metrics
      honorLabels: true
{{- end }}
