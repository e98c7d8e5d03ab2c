# For clients that balance their calls over the pods, and for Prometheus.
apiVersion: v1
kind: Service
metadata: {{- include "cropsteer.metadata" (list . "-headless" "server") | nindent 2 }}
spec:
  clusterIP: None
  selector: {{- include "cropsteer.selector" (list . "server") | nindent 4 }}
  ports:
    - name: grpc
      port: 50051
      targetPort: grpc
      appProtocol: {{ include "cropsteer.tlsSecret" . | empty | ternary "grpc" "tls" }}
    - {name: metrics, port: 9464, targetPort: metrics, appProtocol: http}
