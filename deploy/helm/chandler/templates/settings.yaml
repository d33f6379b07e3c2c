apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "chandler.metadata" (list $ "chandler-resolver" "resolver") | nindent 2 }}
data:
  registries.conf: {{ if .Values.registries.mirrors }}{{ dict "registry" .Values.registries.mirrors | toToml | quote }}{{ else }}""{{ end }}
  {{- with .Values.registries.signaturePolicy }}
  policy.json: {{ toJson . | quote }}
  {{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "chandler.metadata" (list $ "chandler-pull-cas" "resolver") | nindent 2 }}
{{- with .Values.registries.cas }}
data:
  {{- range $name, $pem := . }}
  {{ trimSuffix ".crt" $name }}.crt: {{ quote $pem }}
  {{- end }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "chandler.metadata" (list $ "chandler-status" "status") | nindent 2 }}
data:
  cluster-operators.json: {{ pick .Values "clusterOperators" | toJson | quote }}
