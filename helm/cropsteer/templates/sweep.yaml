{{- if .Values.sweep.enabled }}
{{- $scheduler := required "sweep.scheduler needs the address of a Dask scheduler" .Values.sweep.scheduler }}
{{- $command := concat (list "cropsteer" "sweep") .Values.sweep.space (list "--scheduler" $scheduler) }}
{{ include "cropsteer.trainerJob" (list . "sweep" $command) }}
{{- end }}
