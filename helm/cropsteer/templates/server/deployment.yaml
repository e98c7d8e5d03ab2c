{{- define "cropsteer.serverPod" -}}
# The server drains for 5 s, and then gives calls in flight up to 20 s.
terminationGracePeriodSeconds: 35
{{- if not (include "cropsteer.oneNode" .) }}
topologySpreadConstraints:
  - topologyKey: topology.kubernetes.io/zone
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {{- include "cropsteer.selector" (list . "server") | nindent 8 }}
# Not a second constraint: the scheduler would ignore both on nodes that have no zone.
affinity:
  podAntiAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 100
        podAffinityTerm:
          topologyKey: kubernetes.io/hostname
          labelSelector:
            matchLabels: {{- include "cropsteer.selector" (list . "server") | nindent 14 }}
{{- end }}
{{- end -}}

{{- define "cropsteer.serverContainer" -}}
ports:
  - {name: grpc, containerPort: 50051}
  - {name: metrics, containerPort: 9464}
# Plain HTTP beside the gRPC port, since Kubernetes' gRPC probes speak no TLS.
startupProbe:
  httpGet: {path: /livez, port: metrics}
  periodSeconds: 1
  timeoutSeconds: 3
  failureThreshold: 120
readinessProbe:
  httpGet: {path: /readyz, port: metrics}
  periodSeconds: 3
  timeoutSeconds: 3
livenessProbe:
  httpGet: {path: /livez, port: metrics}
  timeoutSeconds: 5
  failureThreshold: 6
{{- end -}}

{{- $server := .Values.server -}}
{{- $env := dict "CROPSTEER_HOST" "0.0.0.0" "CROPSTEER_TOKEN_FILE" "/etc/cropsteer/token/token" -}}
{{- $mounts := dict "token" (dict "secret" (dict "secretName" (include "cropsteer.tokenSecret" .))) -}}
{{- with include "cropsteer.tlsSecret" . -}}
{{- $_ := set $env "CROPSTEER_TLS_CERT" "/etc/cropsteer/tls/tls.crt" -}}
{{- $_ := set $env "CROPSTEER_TLS_KEY" "/etc/cropsteer/tls/tls.key" -}}
{{- $_ := set $mounts "tls" (dict "secret" (dict "secretName" .)) -}}
{{- end -}}
{{- $annotations := mergeOverwrite (include "cropsteer.scrapeAnnotations" (list . 9464) | fromYaml) $server.podAnnotations -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "cropsteer.metadata" (list . "" "server") | nindent 2 }}
spec:
  {{- if not $server.autoscaling.enabled }}
  replicas: {{ $server.replicas }}
  {{- end }}
  minReadySeconds: 5
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- include "cropsteer.selector" (list . "server") | nindent 6 }}
  template:
    {{- include "cropsteer.registryPod" (dict
      "root" . "component" "server" "image" "server" "role" "reader"
      "command" (list "cropsteer" "serve" "--port" "50051" "--metrics-port" "9464")
      "env" (mergeOverwrite $env $server.env) "mounts" $mounts "resources" $server.resources
      "annotations" (toYaml $annotations)
      "pod" (include "cropsteer.serverPod" .)
      "container" (include "cropsteer.serverContainer" .)) | nindent 4 }}
