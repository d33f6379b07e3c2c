{{- range $name, $catalog := .Values.catalogs }}
{{- if not (include "chandler.isForeign" (list $ "olm.operatorframework.io/v1" "ClusterCatalog" $name)) }}
---
apiVersion: olm.operatorframework.io/v1
kind: ClusterCatalog
metadata:
  name: {{ quote $name }}
  labels:
    {{- merge (include "chandler.labels" $ | fromYaml) ($catalog.labels | default dict) | toYaml | nindent 4 }}
  annotations:
    # Deleted along with the resolver, it would wait for its finalizer for ever.
    helm.sh/resource-policy: keep
spec:
  priority: {{ int64 $catalog.priority }}
  source:
    type: Image
    image:
      ref: {{ quote $catalog.image }}
      {{- with $catalog.pollIntervalMinutes }}
      pollIntervalMinutes: {{ int64 . }}
      {{- end }}
{{- end }}
{{- end }}
