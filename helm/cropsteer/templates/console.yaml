{{- if .Values.console.enabled }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "cropsteer.metadata" (list . "-console" "console") | nindent 2 }}
spec:
  replicas: 1
  selector:
    matchLabels: {{- include "cropsteer.selector" (list . "console") | nindent 6 }}
  template:
    {{- include "cropsteer.registryPod" (dict
      "root" . "component" "console" "image" .Values.console.image "role" "writer"
      "command" (list "sleep" "infinity") "resources" .Values.console.resources
      "pod" "terminationGracePeriodSeconds: 1") | nindent 4 }}
{{- end }}
