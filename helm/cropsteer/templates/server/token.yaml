{{- /*
A hook, made only while the Secret is absent. As part of the release, a rollback would bring back a
token that has since been revoked.
*/}}
{{- if not (or .Values.token.existingSecret (lookup "v1" "Secret" .Release.Namespace (include "cropsteer.tokenSecret" .))) }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "cropsteer.metadata" (list . "-token" "server") | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
data:
  token: {{ randAlphaNum 40 | b64enc }}
{{- end }}
