{{- range $name, $catalog := .Values.catalogs }}
{{- $presence := include "chandler.presence" (list $ "olm.operatorframework.io/v1" "ClusterCatalog" $name) }}
{{- if ne $presence "foreign" }}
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
    {{- if eq $presence "unserved" }}
    {{- /* Only a hook can be of a kind that the same release installs. The next upgrade adopts it. */}}
    helm.sh/hook: post-install,post-upgrade
    {{- include "chandler.ownerAnnotations" $ | nindent 4 }}
    {{- else if eq $presence "unknown" }}
    {{- include "chandler.argoAnnotations" $ | nindent 4 }}
    {{- end }}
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
