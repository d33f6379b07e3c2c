{{/* Metadata with the labels by which Prometheus and Grafana find an object. Takes the root, a name and more labels. */}}
{{- define "chandler.monitoringMetadata" -}}
{{- $root := first . -}}
name: {{ index . 1 }}
namespace: {{ $root.Release.Namespace | quote }}
labels: {{ merge dict $root.Values.monitoring.labels (last .) (include "chandler.labels" $root | fromYaml) | toJson }}
{{- end }}
