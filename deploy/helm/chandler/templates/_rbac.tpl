{{/* The head of a ClusterRole, which its rules follow. Takes the root and a name. */}}
{{- define "chandler.clusterRole" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ last . }}
  labels:
    {{- include "chandler.labels" (first .) | nindent 4 }}
{{- end }}

{{/* A ClusterRoleBinding. Takes the root, its name, a ClusterRole and then the services that get it. */}}
{{- define "chandler.clusterRoleBinding" -}}
{{- $root := first . -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ index . 1 }}
  labels:
    {{- include "chandler.labels" $root | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ index . 2 }}}
subjects:
  {{- range slice . 3 }}
  - {kind: ServiceAccount, name: chandler-{{ . }}, namespace: {{ quote $root.Release.Namespace }}}
  {{- end }}
{{- end }}
