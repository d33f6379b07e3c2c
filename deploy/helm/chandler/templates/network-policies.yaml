{{- if .Values.networkPolicy.enabled }}
{{- $all := include "chandler.ports" . | fromYaml }}
{{- $callers := dict "watcher" (list "resolver" "status") "resolver" list "status" (list "watcher" "resolver" "status") }}
{{- range $name, $ports := $all }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "chandler.metadata" (list $ (print "chandler-" $name) $name) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "chandler.selector" $name | nindent 6 }}
  policyTypes: [Ingress, Egress]
  # A rule without peers would admit everybody, so an empty list gives no rule.
  ingress:
    {{- range get $callers $name }}
    - ports: [{port: {{ $ports.grpc }}}]
      from:
        - podSelector:
            matchLabels:
              {{- include "chandler.selector" . | nindent 14 }}
    {{- end }}
    {{- with $.Values.networkPolicy.clients }}
    - ports:
        {{- range omit $ports "metrics" }}
        - port: {{ . }}
        {{- end }}
      from: {{ toJson . }}
    {{- end }}
    {{- with $.Values.networkPolicy.prometheusNamespaces }}
    - ports: [{port: {{ $ports.metrics }}}]
      from:
        - namespaceSelector:
            matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }}}]
    {{- end }}
  egress:
    {{- if eq $name "resolver" }}
    - {} # Registries and proxies may be anywhere.
    {{- else }}
    # No selector can name the API server, or a node's own DNS cache. OpenShift's DNS is on 5353.
    - ports:
        {{- range $.Values.networkPolicy.apiServerPorts }}
        - port: {{ . }}
        {{- end }}
        {{- range list 53 5353 }}
        - {port: {{ . }}, protocol: UDP}
        - {port: {{ . }}, protocol: TCP}
        {{- end }}
    {{- range $callee, $its := $callers }}
    {{- if has $name $its }}
    - ports: [{port: {{ index $all $callee "grpc" }}}]
      to:
        - podSelector:
            matchLabels:
              {{- include "chandler.selector" $callee | nindent 14 }}
    {{- end }}
    {{- end }}
    {{- end }}
{{- end }}
{{- end }}
