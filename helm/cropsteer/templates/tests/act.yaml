{{- $tls := include "cropsteer.tlsSecret" . }}
{{- $authority := and $tls .Values.tls.test.caKey }}
apiVersion: v1
kind: Pod
metadata:
  {{- include "cropsteer.metadata" (list . "-test" "test") | nindent 2 }}
  annotations:
    helm.sh/hook: test
spec:
  restartPolicy: Never
  {{- include "cropsteer.podBasics" . | nindent 2 }}
  containers:
    - name: act
      {{- include "cropsteer.image" (list . "server") | nindent 6 }}
      command:
        - cropsteer
        - act
        - --server={{ include "cropsteer.address" . }}
        - --token-file=/etc/cropsteer/token/token
        - --policy=builtin:chamber
        {{- if $tls }}
        - {{ empty $authority | ternary "--tls" "--ca=/etc/cropsteer/authority/ca.crt" }}
        {{- with .Values.tls.test.serverName }}
        - {{ printf "--server-name=%s" . | quote }}
        {{- end }}
        {{- end }}
        {{- range include "cropsteer.sampleObservation" . | splitList " " }}
        - {{ . }}
        {{- end }}
      resources:
        requests: {cpu: 50m, memory: 128Mi}
        limits: {memory: 256Mi}
      {{- include "cropsteer.containerSecurity" . | nindent 6 }}
      volumeMounts:
        - {name: token, mountPath: /etc/cropsteer/token, readOnly: true}
        {{- if $authority }}
        - {name: authority, mountPath: /etc/cropsteer/authority, readOnly: true}
        {{- end }}
  volumes:
    - name: token
      secret: {secretName: {{ include "cropsteer.tokenSecret" . | quote }}}
    {{- if $authority }}
    - name: authority
      secret:
        secretName: {{ quote $tls }}
        items: [{key: {{ quote $authority }}, path: ca.crt}]
    {{- end }}
