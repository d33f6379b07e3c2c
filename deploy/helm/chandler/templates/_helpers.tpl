{{/* Each service's ports by name, as YAML. */}}
{{- define "chandler.ports" -}}
watcher: {grpc: 7470, metrics: 7471}
resolver: {grpc: 7472, metrics: 7473, catalogs: 7476}
status: {grpc: 7474, metrics: 7475}
{{- end }}

{{/* The labels of every object. Takes the root. */}}
{{- define "chandler.labels" -}}
app.kubernetes.io/name: chandler
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{/* What selects a service's pods. Takes its name. */}}
{{- define "chandler.selector" -}}
app.kubernetes.io/name: chandler
app.kubernetes.io/component: {{ . }}
{{- end }}

{{/* The metadata of an object in the release's namespace. Takes the root, a name and perhaps a service. */}}
{{- define "chandler.metadata" -}}
{{- $root := first . -}}
name: {{ index . 1 }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "chandler.labels" $root | nindent 2 }}
  {{- range slice . 2 }}
  app.kubernetes.io/component: {{ . }}
  {{- end }}
{{- end }}

{{/* HOST:PORT of a Service. Takes the root, a service and the name of a port. */}}
{{- define "chandler.address" -}}
{{- $ports := include "chandler.ports" . | fromYaml -}}
chandler-{{ index . 1 }}.{{ (first .).Release.Namespace }}.svc:{{ index $ports (index . 1) (index . 2) }}
{{- end }}

{{/* The DNS names of a service's certificate, as a JSON array. Takes the root and a service. */}}
{{- define "chandler.dnsNames" -}}
{{- $root := first . -}}
{{- $host := printf "chandler-%s.%s.svc" (last .) $root.Release.Namespace -}}
{{- concat (list $host (print $host ".cluster.local")) $root.Values.tls.extraNames | toJson -}}
{{- end }}

{{/* The names of all ClusterOperators, as a JSON array. Takes the root. */}}
{{- define "chandler.clusterOperators" -}}
{{- $names := list "chandler" -}}
{{- range .Values.clusterOperators }}{{ $names = append $names .name }}{{ end -}}
{{- uniq $names | toJson -}}
{{- end }}

{{/*
Not empty if a cluster-scoped object exists and is not this release's, so that Helm would refuse to install it.
Takes the root, an apiVersion, a kind and a name.
*/}}
{{- define "chandler.isForeign" -}}
{{- $root := first . -}}
{{- if $root.Capabilities.APIVersions.Has (printf "%s/%s" (index . 1) (index . 2)) -}}
{{- with lookup (index . 1) (index . 2) "" (index . 3) -}}
{{- $marks := .metadata.annotations | default dict -}}
{{- if or (ne (get $marks "meta.helm.sh/release-name") $root.Release.Name)
  (ne (get $marks "meta.helm.sh/release-namespace") $root.Release.Namespace) }}true{{ end -}}
{{- end -}}
{{- end -}}
{{- end }}
