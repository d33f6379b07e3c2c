{{- if .Values.monitoring.serviceMonitor.enabled }}
# Scrapes use an account that can do nothing else, so Prometheus never shows its own token.
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "chandler.metadata" (list $ "chandler-scraper") | nindent 2 }}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "chandler.metadata" (list $ "chandler-scraper") | nindent 2 }}
  annotations:
    kubernetes.io/service-account.name: chandler-scraper
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: chandler-scraper
  labels:
    {{- include "chandler.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: chandler-metrics-reader}
subjects: [{kind: ServiceAccount, name: chandler-scraper, namespace: {{ .Release.Namespace | quote }}}]
{{- range $name, $_ := include "chandler.ports" . | fromYaml }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "chandler.monitoringMetadata" (list $ (print "chandler-" $name) dict) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "chandler.selector" $name | nindent 6 }}
  endpoints:
    - port: metrics
      scheme: https
      interval: 30s
      authorization:
        credentials: {name: chandler-scraper, key: token}
      tlsConfig:
        serverName: {{ include "chandler.dnsNames" (list $ $name) | fromJsonArray | first }}
        ca:
          {{- if eq $.Values.tls.provider "helm" }}
          configMap: {name: chandler-ca, key: ca.crt}
          {{- else if eq $.Values.tls.provider "openshift-service-ca" }}
          configMap: {name: chandler-ca, key: service-ca.crt}
          {{- else }}
          secret: {name: chandler-{{ $name }}-tls, key: ca.crt}
          {{- end }}
{{- end }}
{{- end }}
