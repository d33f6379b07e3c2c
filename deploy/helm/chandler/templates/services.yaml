{{- range $name, $ports := include "chandler.ports" . | fromYaml }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "chandler.metadata" (list $ (print "chandler-" $name) $name) | nindent 2 }}
  {{- if eq $.Values.tls.provider "openshift-service-ca" }}
  annotations:
    service.beta.openshift.io/serving-cert-secret-name: chandler-{{ $name }}-tls
  {{- end }}
spec:
  selector:
    {{- include "chandler.selector" $name | nindent 4 }}
  ports:
    {{- range $port, $number := $ports }}
    - {name: {{ $port }}, port: {{ $number }}, targetPort: {{ $port }}, appProtocol: https}
    {{- end }}
{{- end }}
