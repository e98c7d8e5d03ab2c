{{/* Not empty if the registry is a volume that only one node can mount. */}}
{{- define "cropsteer.oneNode" -}}
{{- if and (not .Values.registry.s3.url) (eq .Values.registry.volume.accessMode "ReadWriteOnce") }}true{{ end -}}
{{- end -}}

{{/* The settings of every pod. */}}
{{- define "cropsteer.podBasics" -}}
automountServiceAccountToken: false
{{- /* Service links would set CROPSTEER_PORT=tcp://..., which the server takes for an option. */}}
enableServiceLinks: false
securityContext: {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- with .Values.nodeSelector }}
nodeSelector: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .Values.tolerations }}
tolerations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end -}}

{{- define "cropsteer.containerSecurity" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end -}}

{{/* Takes (list $ TARGET). */}}
{{- define "cropsteer.image" -}}
{{- $ := first . -}}
image: "{{ $.Values.image.prefix }}-{{ last . }}:{{ $.Values.image.tag | default $.Chart.AppVersion }}"
imagePullPolicy: {{ $.Values.image.pullPolicy }}
{{- end -}}

{{/* Takes (list $ PORT). */}}
{{- define "cropsteer.scrapeAnnotations" -}}
{{- if not (first .).Values.monitoring.serviceMonitor -}}
prometheus.io/scrape: "true"
prometheus.io/port: {{ last . | quote }}
{{- end -}}
{{- end -}}

{{/*
The template of a pod that uses the registry. Takes a dict:
  root, component, image (a Dockerfile target), role (reader or writer), command, resources
  env         optional: variables, by name
  mounts      optional: volume sources, by the folder under /etc/cropsteer that they appear in
  annotations, pod, container   optional: more fields, as YAML
*/}}
{{- define "cropsteer.registryPod" -}}
{{- $root := .root -}}
{{- $s3 := $root.Values.registry.s3 -}}
{{- $env := dict "CROPSTEER_REGISTRY" ($s3.url | default "/registry") -}}
{{- if and $s3.url $s3.region }}{{ $_ := set $env "AWS_REGION" $s3.region }}{{ end -}}
{{- if and $s3.url $s3.endpoint }}{{ $_ := set $env "AWS_ENDPOINT_URL" $s3.endpoint }}{{ end -}}
{{- if ne (empty $s3.readerSecret) (empty $s3.writerSecret) -}}
{{ fail "set both registry.s3.readerSecret and registry.s3.writerSecret, or neither" }}
{{- end -}}
{{- $volumeLabel := printf "cropsteer-volume: %q" (include "cropsteer.claim" $root | sha256sum | trunc 16) -}}
metadata:
  labels:
    {{- include "cropsteer.selector" (list $root .component) | nindent 4 }}
    {{- if not $s3.url }}
    {{ $volumeLabel }}
    {{- end }}
  {{- with .annotations }}
  annotations: {{- . | nindent 4 }}
  {{- end }}
spec:
  serviceAccountName: {{ include "cropsteer.name" $root }}-{{ .role }}
  {{- include "cropsteer.podBasics" $root | nindent 2 }}
  {{- with .pod }}{{ . | nindent 2 }}{{ end }}
  {{- if include "cropsteer.oneNode" $root }}
  # Join the volume's other users. The first pod matches this term itself, so may go anywhere.
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - topologyKey: kubernetes.io/hostname
          labelSelector:
            matchLabels:
              {{ $volumeLabel }}
  {{- end }}
  containers:
    - name: {{ .component }}
      {{- include "cropsteer.image" (list $root .image) | nindent 6 }}
      command: {{ toJson .command }}
      env:
        {{- range $name, $value := mergeOverwrite $env (.env | default dict) }}
        - name: {{ $name }}
          value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
        {{- end }}
      {{- with and $s3.url (get $s3 (printf "%sSecret" .role)) }}
      envFrom:
        - secretRef: {name: {{ quote . }}}
      {{- end }}
      {{- with .container }}{{ . | nindent 6 }}{{ end }}
      resources: {{- toYaml .resources | nindent 8 }}
      {{- include "cropsteer.containerSecurity" $root | nindent 6 }}
      volumeMounts:
        - {name: tmp, mountPath: /tmp}
        {{- if not $s3.url }}
        - {name: registry, mountPath: /registry, readOnly: {{ eq .role "reader" }}}
        {{- end }}
        {{- range $name, $_ := .mounts }}
        - {name: {{ $name }}, mountPath: /etc/cropsteer/{{ $name }}, readOnly: true}
        {{- end }}
  volumes:
    - name: tmp
      emptyDir: {sizeLimit: 2Gi}
    {{- if not $s3.url }}
    {{- /* Read-only at the mount, not here: some drivers would attach it read-only for the whole node. */}}
    - name: registry
      persistentVolumeClaim: {claimName: {{ include "cropsteer.claim" $root | quote }}}
    {{- end }}
    {{- range $name, $source := .mounts }}
    - name: {{ $name }}
      {{- toYaml $source | nindent 6 }}
    {{- end }}
{{- end -}}

{{/* The training or sweep Job. Takes (list $ COMPONENT COMMAND). */}}
{{- define "cropsteer.trainerJob" -}}
{{- $root := first . -}}
{{- $component := index . 1 -}}
{{- $job := get $root.Values $component -}}
{{- $scenario := $job.scenario -}}
{{- $mounts := dict -}}
{{- with $job.filesConfigMap }}{{ $mounts = dict "files" (dict "configMap" (dict "name" .)) }}{{ end -}}
{{- if hasSuffix ".toml" $scenario -}}
{{- $_ := required (printf "%s.filesConfigMap has to hold %s" $component $scenario) $job.filesConfigMap -}}
{{- $scenario = printf "/etc/cropsteer/files/%s" $scenario -}}
{{- end -}}
{{- $command := concat (last .) (list "--algo" $job.algorithm "--scenario" $scenario) (toStrings $job.args) -}}
{{- $template := include "cropsteer.registryPod" (dict
  "root" $root "component" $component "image" "trainer" "role" "writer" "command" $command
  "resources" $job.resources "mounts" $mounts "pod" "restartPolicy: Never") -}}
apiVersion: batch/v1
kind: Job
metadata:
  {{- /* A Job's pod cannot be changed, so other settings make another Job. */}}
  {{- include "cropsteer.metadata" (list $root (printf "-%s-%s" $component (sha256sum $template | trunc 8)) $component) | nindent 2 }}
spec:
  backoffLimit: 1
  activeDeadlineSeconds: {{ int $job.deadlineSeconds }}
  template: {{- $template | nindent 4 }}
{{- end -}}
