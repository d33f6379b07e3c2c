{{- if eq .Values.tls.provider "helm" }}
{{- $day := 86400 }}
{{- $now := now | unixEpoch | int64 }}
{{- $ca := dict }}
{{- with lookup "v1" "Secret" .Release.Namespace "chandler-ca" }}
{{- $ca = buildCustomCert (get .data "tls.crt") (get .data "tls.key") }}
{{- else }}
{{- $ca = genCAWithKey "chandler-ca" 3650 (genPrivateKey "ecdsa") }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "chandler.metadata" (list $ "chandler-ca") | nindent 2 }}
type: kubernetes.io/tls
data:
  tls.crt: {{ b64enc $ca.Cert }}
  tls.key: {{ b64enc $ca.Key }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "chandler.metadata" (list $ "chandler-ca") | nindent 2 }}
data:
  ca.crt: {{ quote $ca.Cert }}
{{- range $name, $_ := include "chandler.ports" . | fromYaml }}
{{- $secret := printf "chandler-%s-tls" $name }}
{{- $hosts := append (include "chandler.dnsNames" (list $ $name) | fromJsonArray) "localhost" }}
{{- /* A template cannot read a certificate, so annotations say what it was made from and when it is due. */}}
{{- $inputs := list $ca.Cert $hosts | toJson | sha256sum }}
{{- $live := lookup "v1" "Secret" $.Release.Namespace $secret }}
{{- $due := dig "metadata" "annotations" "chandler.dev/renew-after" "0" $live | int64 }}
{{- $pair := $live.data }}
{{- if or (ge $now $due) (ne $inputs (dig "metadata" "annotations" "chandler.dev/certificate-inputs" "" $live)) }}
{{- $new := genSignedCertWithKey (print "chandler-" $name) (list "127.0.0.1") $hosts 820 $ca (genPrivateKey "ecdsa") }}
{{- $pair = dict "tls.crt" (b64enc $new.Cert) "tls.key" (b64enc $new.Key) }}
{{- $due = add $now (mul 90 $day) }}
{{- end }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "chandler.metadata" (list $ $secret $name) | nindent 2 }}
  annotations:
    chandler.dev/certificate-inputs: {{ quote $inputs }}
    chandler.dev/renew-after: {{ quote $due }}
type: kubernetes.io/tls
data:
  ca.crt: {{ b64enc $ca.Cert }}
  tls.crt: {{ get $pair "tls.crt" }}
  tls.key: {{ get $pair "tls.key" }}
{{- end }}
{{- end }}
