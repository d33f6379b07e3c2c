{{/* The parts of a pod that differ between the services. Each takes the root and a service. */}}

{{- define "chandler.arguments" -}}
{{- $root := first . -}}
{{- $name := last . -}}
{{- $values := $root.Values -}}
{{- $ports := get (include "chandler.ports" . | fromYaml) $name -}}
{{- /* Every address, since port forwarding arrives on the pod's loopback. */ -}}
{{- $any := ternary "[::]" "0.0.0.0" $values.ipv6 -}}
- --listen={{ $any }}:{{ $ports.grpc }}
- --advertise={{ ternary "[$(POD_IP)]" "$(POD_IP)" $values.ipv6 }}:{{ $ports.grpc }}
- --http-listen={{ $any }}:{{ $ports.metrics }}
- --system-namespace={{ $root.Release.Namespace }}
- --log-level={{ $values.log.level }}
- --log-format={{ $values.log.format }}
- --tls-cert=/var/run/chandler/tls/tls.crt
- --tls-key=/var/run/chandler/tls/tls.key
- --tls-profile={{ $values.tls.profile }}
{{- range $setting, $value := $values.tls.custom }}
- --tls-custom-{{ $setting }}={{ join "," $value }}
{{- end }}
- --peer-ca=/var/run/chandler/tls/ca.crt
- --peer-token-file=/var/run/chandler/peer-token/token
{{- range without (list "watcher" "status") $name }}
- --{{ . }}={{ include "chandler.address" (list $root . "grpc") }}
{{- end }}
{{- if eq $name "resolver" }}
- --catalog-listen={{ $any }}:{{ $ports.catalogs }}
- --catalog-url=https://{{ include "chandler.address" (list $root $name "catalogs") }}
- --cache-dir=/var/cache/chandler
- --pull-cas-dir=/etc/chandler/pull-cas
- --registries-conf=/etc/chandler/settings/registries.conf
- --signature-policy=/etc/chandler/settings/policy.json
{{- $usual := eq $values.tls.provider "openshift-service-ca" | ternary "openshift-service-ca" "cert-manager" }}
- --cert-provider={{ $values.webhookCertProvider | default $usual }}
{{- with $values.registries.globalPullSecret }}
- --global-pull-secret={{ . }}
{{- end }}
{{- with $values.olmV1.namespace }}
- --olm-namespace={{ . }}
{{- end }}
{{- else if eq $name "status" }}
- --cluster-operators=/etc/chandler/settings/cluster-operators.json
- --olm-v0-objects={{ ternary (ternary "on" "auto" $values.olmV0.evenWhileRunning) "off" $values.olmV0.enabled }}
{{- end }}
{{- range (get $values $name).extraArgs }}
- {{ quote . }}
{{- end }}
{{- end }}

{{- define "chandler.environment" -}}
{{- $proxy := (first .).Values.proxy -}}
- name: POD_IP
  valueFrom:
    fieldRef: {fieldPath: status.podIP}
{{- if and (eq (last .) "resolver") (or $proxy.https $proxy.http) }}
- {name: HTTPS_PROXY, value: {{ quote $proxy.https }}}
- {name: HTTP_PROXY, value: {{ quote $proxy.http }}}
- {name: NO_PROXY, value: {{ prepend $proxy.exceptions "$(KUBERNETES_SERVICE_HOST)" | join "," | quote }}}
{{- end }}
{{- end }}

{{/* A map from each mount path to its volume. None uses subPath, so changes reach a running pod. */}}
{{- define "chandler.volumes" -}}
{{- $values := (first .).Values -}}
{{- $name := last . -}}
/var/run/chandler/tls:
  name: tls
  projected:
    sources:
      - secret: {name: chandler-{{ $name }}-tls}
      {{- if eq $values.tls.provider "openshift-service-ca" }}
      - configMap:
          name: chandler-ca
          items: [{key: service-ca.crt, path: ca.crt}]
      {{- end }}
/var/run/chandler/peer-token:
  name: peer-token
  projected:
    sources:
      - serviceAccountToken: {audience: chandler.dev, expirationSeconds: 3600, path: token}
{{- if ne $name "watcher" }}
/etc/chandler/settings:
  name: settings
  projected:
    sources:
      - configMap: {name: chandler-{{ $name }}}
{{- end }}
{{- if eq $name "resolver" }}
/etc/chandler/pull-cas:
  name: pull-cas
  projected:
    sources:
      - configMap: {name: chandler-pull-cas}
      {{- range $values.registries.caConfigMaps }}
      - configMap: {name: {{ quote . }}}
      {{- end }}
      {{- range $values.registries.certificateSecrets }}
      - secret: {name: {{ quote . }}}
      {{- end }}
/var/cache/chandler:
  name: cache
  emptyDir: {sizeLimit: {{ quote $values.resolver.cacheSizeLimit }}}
{{- end }}
{{- end }}
