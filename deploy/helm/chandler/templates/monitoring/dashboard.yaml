{{- if .Values.monitoring.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "chandler.monitoringMetadata" (list $ "chandler-dashboard" (dict "grafana_dashboard" "1")) | nindent 2 }}
data:
  chandler.json: |
    {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
