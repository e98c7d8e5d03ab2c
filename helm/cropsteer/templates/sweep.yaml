{{- if .Values.sweep.enabled }}
{{- $scheduler := required "sweep.scheduler needs the address of a Dask scheduler" .Values.sweep.scheduler }}
{{ include "cropsteer.trainerJob" (list . "sweep" (list "cropsteer" "sweep" "--scheduler" $scheduler)) }}
{{- end }}
