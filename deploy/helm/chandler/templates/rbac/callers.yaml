# Roles for Chandler's callers. The chart binds none of them.
{{ include "chandler.clusterRole" (list $ "chandler-catalog-reader") }}
rules:
  - {apiGroups: [olm.operatorframework.io], resources: [clustercatalogs], verbs: [get, list, watch]}
---
# Whoever may preview may also install, which makes a cluster administrator unless a policy demands an account.
{{ include "chandler.clusterRole" (list $ "chandler-previewer") }}
rules:
  - {apiGroups: [olm.operatorframework.io], resources: [clustercatalogs], verbs: [get, list, watch]}
  - {apiGroups: [olm.operatorframework.io], resources: [clusterextensions], verbs: [get, create]}
---
{{ include "chandler.clusterRole" (list $ "chandler-status-reader") }}
rules:
  - {apiGroups: [config.openshift.io], resources: [clusteroperators], verbs: [get, list, watch]}
---
{{ include "chandler.clusterRole" (list $ "chandler-metrics-reader") }}
rules:
  - {nonResourceURLs: [/metrics], verbs: [get]}
