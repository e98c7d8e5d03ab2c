{{- if not .Values.pushgateway.url }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "cropsteer.metadata" (list . "-pushgateway" "pushgateway") | nindent 2 }}
spec:
  # Two at once would hold different scores.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "cropsteer.selector" (list . "pushgateway") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "cropsteer.selector" (list . "pushgateway") | nindent 8 }}
      {{- with include "cropsteer.scrapeAnnotations" (list . 9091) }}
      annotations: {{- . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "cropsteer.podBasics" . | nindent 6 }}
      containers:
        - name: pushgateway
          image: {{ quote .Values.pushgateway.image }}
          args:
            - --web.listen-address=:9091
            - --persistence.file=/data/metrics
            - --persistence.interval=10s
          ports:
            - {name: metrics, containerPort: 9091}
          readinessProbe:
            httpGet: {path: /-/ready, port: metrics}
          livenessProbe:
            httpGet: {path: /-/healthy, port: metrics}
            timeoutSeconds: 5
          resources: {{- toYaml .Values.pushgateway.resources | nindent 12 }}
          {{- include "cropsteer.containerSecurity" . | nindent 10 }}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        # This outlasts a restart. A new pod gets every score again from the evaluator's next run.
        - name: data
          emptyDir: {sizeLimit: 64Mi}
{{- end }}
