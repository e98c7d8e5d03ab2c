{{- range $role, $account := .Values.serviceAccounts }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "cropsteer.metadata" (list $ (printf "-%s" $role) "registry") | nindent 2 }}
  {{- with $account.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
automountServiceAccountToken: false
{{- end }}
