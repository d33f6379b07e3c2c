{{- /*
The status service fills these in, but never creates them. Only a hook can be of a kind that the same release installs,
so one hook creates each, and another is there to be deleted with the release.
*/}}
{{- range $name := include "chandler.clusterOperators" . | fromJsonArray }}
{{- $presence := include "chandler.presence" (list $ "config.openshift.io/v1" "ClusterOperator" $name) }}
{{- $copies := list }}
{{- if eq $presence "unknown" }}
{{- $copies = append $copies (include "chandler.argoAnnotations" $) }}
{{- else if ne $presence "foreign" }}
{{- $copies = append $copies "helm.sh/hook: post-delete\nhelm.sh/hook-delete-policy: before-hook-creation,hook-succeeded" }}
{{- if ne $presence "ours" }}
{{- $copies = append $copies (print "helm.sh/hook: post-install,post-upgrade\n" (include "chandler.ownerAnnotations" $)) }}
{{- end }}
{{- end }}
{{- range $annotations := $copies }}
---
apiVersion: config.openshift.io/v1
kind: ClusterOperator
metadata:
  name: {{ quote $name }}
  labels:
    app.kubernetes.io/name: chandler
  annotations:
    {{- $annotations | nindent 4 }}
spec: {}
{{- end }}
{{- end }}
