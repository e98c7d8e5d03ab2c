apiVersion: v1
kind: Service
metadata:
  {{- include "cropsteer.metadata" (list . "" "server") | nindent 2 }}
  {{- with .Values.server.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.server.service.type }}
  selector: {{- include "cropsteer.selector" (list . "server") | nindent 4 }}
  ports:
    - name: grpc
      port: {{ .Values.server.service.port }}
      targetPort: grpc
      appProtocol: {{ include "cropsteer.tlsSecret" . | empty | ternary "grpc" "tls" }}
