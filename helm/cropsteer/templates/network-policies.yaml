{{- /* An egress rule for the port of a URL. */}}
{{- define "cropsteer.egressTo" -}}
{{- $url := urlParse (contains "://" . | ternary . (printf "http://%s" .)) -}}
{{- $usual := get (dict "https" 443 "http" 80) $url.scheme | default 8786 -}}
- ports:
    - port: {{ regexFind ":[0-9]+$" $url.host | trimPrefix ":" | default $usual }}
{{- end -}}

{{- /* A peer for this release's pods. Takes (list $ COMPONENT). */}}
{{- define "cropsteer.peer" -}}
- podSelector:
    matchLabels: {{- include "cropsteer.selector" . | nindent 6 }}
{{- end -}}

{{- $policy := .Values.networkPolicy }}
{{- $s3 := .Values.registry.s3 }}
{{- $gateway := .Values.pushgateway.url }}
{{- $components := dict
  "server" true "test" true "pushgateway" (not $gateway) "evaluator" .Values.evaluator.enabled
  "console" .Values.console.enabled "training" .Values.training.enabled "sweep" .Values.sweep.enabled }}
{{- range $component, $enabled := $components }}
{{- if and $policy.enabled $enabled }}
{{- $usesRegistry := not (has $component (list "pushgateway" "test")) }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "cropsteer.metadata" (list $ (printf "-%s" $component) $component) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "cropsteer.selector" (list $ $component) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- /* An empty `from` would let everyone in, so each has one peer that is always there. */}}
  {{- if eq $component "server" }}
  ingress:
    - ports: [{port: 50051}]
      from:
        {{- include "cropsteer.peer" (list $ "test") | nindent 8 }}
        {{- with $policy.clients }}{{ toYaml . | nindent 8 }}{{ end }}
    {{- with $policy.scrapers }}
    - ports: [{port: 9464}]
      from: {{- toYaml . | nindent 8 }}
    {{- end }}
  {{- else if eq $component "pushgateway" }}
  ingress:
    - ports: [{port: 9091}]
      from:
        {{- include "cropsteer.peer" (list $ "evaluator") | nindent 8 }}
        {{- with $policy.scrapers }}{{ toYaml . | nindent 8 }}{{ end }}
  {{- end }}
  {{- if ne $component "pushgateway" }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- if eq $component "test" }}
    - ports: [{port: 50051}]
      to: {{- include "cropsteer.peer" (list $ "server") | nindent 8 }}
    {{- else if and (eq $component "evaluator") $gateway }}
    {{- include "cropsteer.egressTo" $gateway | nindent 4 }}
    {{- else if eq $component "evaluator" }}
    - ports: [{port: 9091}]
      to: {{- include "cropsteer.peer" (list $ "pushgateway") | nindent 8 }}
    {{- else if eq $component "sweep" }}
    {{- include "cropsteer.egressTo" $.Values.sweep.scheduler | nindent 4 }}
    {{- end }}
    {{- if or (and $usesRegistry $s3.url) (has $component (list "training" "sweep")) }}
    # S3 and its token service, or NASA POWER.
    - ports: [{port: 443}]
    {{- end }}
    {{- if and $usesRegistry $s3.url $s3.endpoint }}
    {{- include "cropsteer.egressTo" $s3.endpoint | nindent 4 }}
    {{- end }}
    {{- with and $usesRegistry $policy.extraEgress }}{{ toYaml . | nindent 4 }}{{ end }}
  {{- end }}
{{- end }}
{{- end }}
