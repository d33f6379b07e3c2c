{{- /* The status service fills these in, but never creates them. */}}
{{- range include "chandler.clusterOperators" . | fromJsonArray }}
{{- if not (include "chandler.isForeign" (list $ "config.openshift.io/v1" "ClusterOperator" .)) }}
---
apiVersion: config.openshift.io/v1
kind: ClusterOperator
metadata:
  name: {{ quote . }}
  labels:
    {{- include "chandler.labels" $ | nindent 4 }}
spec: {}
{{- end }}
{{- end }}
