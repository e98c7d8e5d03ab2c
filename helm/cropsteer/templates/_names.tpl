{{/* At most 40 characters, since a CronJob's name may have only 52. */}}
{{- define "cropsteer.name" -}}
{{- $name := .Release.Name | replace "." "-" -}}
{{- if not (regexMatch "^[a-z]" $name) -}}
{{- $name = printf "cropsteer-%s" $name -}}
{{- else if not (contains "cropsteer" $name) -}}
{{- $name = printf "%s-cropsteer" $name -}}
{{- end -}}
{{- if gt (len $name) 40 -}}
{{- $name = printf "%s-%s" (trunc 33 $name) (sha256sum .Release.Name | trunc 6) -}}
{{- end -}}
{{- $name -}}
{{- end -}}

{{- define "cropsteer.releaseLabels" -}}
app.kubernetes.io/name: cropsteer
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* These two take (list $ COMPONENT). */}}
{{- define "cropsteer.selector" -}}
{{ include "cropsteer.releaseLabels" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "cropsteer.labels" -}}
{{- $ := first . -}}
{{ include "cropsteer.selector" . }}
app.kubernetes.io/version: {{ $.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $.Release.Service }}
helm.sh/chart: {{ printf "%s-%s" $.Chart.Name $.Chart.Version | replace "+" "_" }}
{{- end -}}

{{/* Takes (list $ SUFFIX COMPONENT). */}}
{{- define "cropsteer.metadata" -}}
{{- $ := first . -}}
name: {{ include "cropsteer.name" $ }}{{ index . 1 }}
namespace: {{ $.Release.Namespace | quote }}
labels: {{- include "cropsteer.labels" (list $ (last .)) | nindent 2 }}
{{- end -}}

{{- define "cropsteer.claim" -}}
{{ .Values.registry.volume.existingClaim | default (printf "%s-registry" (include "cropsteer.name" .)) }}
{{- end -}}

{{- define "cropsteer.tokenSecret" -}}
{{ .Values.token.existingSecret | default (printf "%s-token" (include "cropsteer.name" .)) }}
{{- end -}}

{{/* Empty when TLS is off. */}}
{{- define "cropsteer.tlsSecret" -}}
{{- if and .Values.tls.certManager.issuerRef .Values.tls.existingSecret -}}
{{ fail "set tls.existingSecret or tls.certManager.issuerRef, not both" }}
{{- else if .Values.tls.certManager.issuerRef -}}
{{ include "cropsteer.name" . }}-tls
{{- else -}}
{{ .Values.tls.existingSecret }}
{{- end -}}
{{- end -}}

{{- define "cropsteer.address" -}}
{{ include "cropsteer.name" . }}.{{ .Release.Namespace }}.svc:{{ .Values.server.service.port }}
{{- end -}}

{{- define "cropsteer.sampleObservation" -}}
DVS=0.5 LAI=2 TAGP=3000 TWSO=0 TWLV=1500 TWST=1500 TWRT=800 TRA=0.2 RD=60 SM=0.35 WWLOW=60
{{- end -}}
