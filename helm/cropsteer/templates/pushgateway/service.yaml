{{- if not .Values.pushgateway.url }}
apiVersion: v1
kind: Service
metadata: {{- include "cropsteer.metadata" (list . "-pushgateway" "pushgateway") | nindent 2 }}
spec:
  selector: {{- include "cropsteer.selector" (list . "pushgateway") | nindent 4 }}
  ports:
    - {name: metrics, port: 9091, targetPort: metrics, appProtocol: http}
{{- end }}
