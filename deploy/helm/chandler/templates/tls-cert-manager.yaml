{{- if eq .Values.tls.provider "cert-manager" }}
{{- if not .Values.tls.issuerRef }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "chandler.metadata" (list $ "chandler-self-signed") | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "chandler.metadata" (list $ "chandler-ca") | nindent 2 }}
spec:
  isCA: true
  commonName: chandler-ca
  secretName: chandler-ca
  duration: 87600h
  # With the same key, what the old certificate signed and what the new one signs trust each other.
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {name: chandler-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "chandler.metadata" (list $ "chandler-ca") | nindent 2 }}
spec:
  ca: {secretName: chandler-ca}
{{- end }}
{{- range $name, $_ := include "chandler.ports" . | fromYaml }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "chandler.metadata" (list $ (print "chandler-" $name) $name) | nindent 2 }}
spec:
  secretName: chandler-{{ $name }}-tls
  dnsNames: {{ include "chandler.dnsNames" (list $ $name) }}
  usages: [digital signature, server auth]
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef: {{ $.Values.tls.issuerRef | default (dict "name" "chandler-ca") | toJson }}
{{- end }}
{{- end }}
