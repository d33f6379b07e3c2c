{{- if eq .Values.tls.provider "openshift-service-ca" }}
# OpenShift adds the key service-ca.crt. The Services ask for their own certificates.
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "chandler.metadata" (list $ "chandler-ca") | nindent 2 }}
  annotations:
    service.beta.openshift.io/inject-cabundle: "true"
{{- end }}
