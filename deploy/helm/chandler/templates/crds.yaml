{{- /*
Helm 4 and Argo CD apply a folder named crds over whatever exists, be it OLM's or OpenShift's. So these are hooks, which
Helm neither upgrades nor deletes, and only for the CRDs that are known to be absent. The services do the rest.
*/}}
{{- if include "chandler.isOnline" . }}
{{- range $path, $_ := .Files.Glob "definitions/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- if not (lookup $crd.apiVersion $crd.kind "" $crd.metadata.name) }}
---
{{ merge (dict "metadata" (dict "annotations" (dict "helm.sh/hook" "pre-install,pre-upgrade"))) $crd | toYaml }}
{{- end }}
{{- end }}
{{- end }}
