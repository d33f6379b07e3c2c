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
app.kubernetes.io/managed-by: {{ .Release.Service }}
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

{{/* Not empty if Helm can read the cluster, which `helm template` and Argo CD cannot. */}}
{{- define "chandler.isOnline" -}}
{{- if lookup "v1" "Namespace" "" "kube-system" }}true{{ end -}}
{{- end }}

{{/*
What the cluster holds of a cluster-scoped object: "ours", "foreign", "absent", "unserved" if even its kind is absent,
or "unknown". Takes the root, an apiVersion, a kind and a name.
*/}}
{{- define "chandler.presence" -}}
{{- $root := first . -}}
{{- if not (include "chandler.isOnline" $root) -}}
unknown
{{- else if not ($root.Capabilities.APIVersions.Has (printf "%s/%s" (index . 1) (index . 2))) -}}
unserved
{{- else -}}
{{- with lookup (index . 1) (index . 2) "" (index . 3) -}}
{{- $marks := include "chandler.ownerAnnotations" $root | fromYaml -}}
{{- $found := pick (.metadata.annotations | default dict) "meta.helm.sh/release-name" "meta.helm.sh/release-namespace" -}}
{{- deepEqual $marks $found | ternary "ours" "foreign" -}}
{{- else -}}
absent
{{- end -}}
{{- end -}}
{{- end }}

{{/* What Helm puts on the objects of a release, but not on hooks. Takes the root. */}}
{{- define "chandler.ownerAnnotations" -}}
meta.helm.sh/release-name: {{ quote .Release.Name }}
meta.helm.sh/release-namespace: {{ quote .Release.Namespace }}
{{- end }}

{{/* For an object whose kind the services have yet to install. */}}
{{- define "chandler.argoAnnotations" -}}
argocd.argoproj.io/sync-wave: "1"
argocd.argoproj.io/sync-options: SkipDryRunOnMissingResource=true
{{- end }}
