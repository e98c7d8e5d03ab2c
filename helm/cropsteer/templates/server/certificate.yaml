{{- with .Values.tls.certManager.issuerRef }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{- include "cropsteer.metadata" (list $ "" "server") | nindent 2 }}
spec:
  secretName: {{ include "cropsteer.tlsSecret" $ }}
  issuerRef: {{- toYaml . | nindent 4 }}
  dnsNames:
    {{- range $.Values.tls.certManager.dnsNames }}
    - {{ quote . }}
    {{- else }}
    {{- $name := include "cropsteer.name" $ }}
    {{- range list $name (printf "%s-headless" $name) }}
    - {{ . }}
    - {{ . }}.{{ $.Release.Namespace }}
    - {{ . }}.{{ $.Release.Namespace }}.svc
    - {{ . }}.{{ $.Release.Namespace }}.svc.cluster.local
    {{- end }}
    {{- end }}
{{- end }}
