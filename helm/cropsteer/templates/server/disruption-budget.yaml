{{- if not (include "cropsteer.oneNode" .) }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "cropsteer.metadata" (list . "" "server") | nindent 2 }}
spec:
  maxUnavailable: {{ .Values.server.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "cropsteer.selector" (list . "server") | nindent 6 }}
{{- end }}
