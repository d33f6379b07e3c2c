{{- if .Values.olmV0.enabled }}
{{ include "chandler.clusterRole" (list $ "chandler-status-csv-conditions") }}
rules:
  # It does not patch them, but can grant operators only the rights that it holds.
  - {apiGroups: [operators.coreos.com], resources: [operatorconditions], verbs: [get, create, update, patch]}
  - {apiGroups: [operators.coreos.com], resources: [clusterserviceversions/status], verbs: [patch]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [roles], verbs: [get, list, watch, create, update]}
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings]
    verbs: [get, list, watch, create, update, delete]
  - {apiGroups: [apps], resources: [deployments], verbs: [list, watch, patch]}
---
{{ include "chandler.clusterRoleBinding" (list $ "chandler-status-csv-conditions" "chandler-status-csv-conditions" "status") }}
---
{{ include "chandler.clusterRole" (list $ "chandler-status-adoption") }}
rules:
  - {apiGroups: [operators.coreos.com], resources: [operators], verbs: [list, watch, create, delete]}
  - {apiGroups: [operators.coreos.com], resources: [operators/status], verbs: [patch]}
  - apiGroups: [operators.coreos.com]
    resources: [clusterserviceversions, subscriptions, installplans, operatorconditions]
    verbs: [list, watch, patch]
  - apiGroups: [""]
    resources: [namespaces, secrets, configmaps, services, serviceaccounts]
    verbs: [list, watch, patch]
  - {apiGroups: [apps], resources: [deployments], verbs: [list, watch, patch]}
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list, watch, patch]}
  - {apiGroups: [apiregistration.k8s.io], resources: [apiservices], verbs: [list, watch, patch]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings, clusterrolebindings], verbs: [list, watch, patch]}
  # The API server checks for escalation even when only a label of a role or a binding changes.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, clusterroles]
    verbs: [list, watch, patch, escalate, bind]
---
{{ include "chandler.clusterRoleBinding" (list $ "chandler-status-adoption" "chandler-status-adoption" "status") }}
{{- end }}
