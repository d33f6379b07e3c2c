{{ include "chandler.clusterRole" (list $ "chandler-status") }}
rules:
  # What it mirrors: the watcher gives nobody more than the API server would.
  - {apiGroups: [config.openshift.io], resources: [clusteroperators, clusterversions], verbs: [list, watch]}
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list, watch]}
  - {apiGroups: [olm.operatorframework.io], resources: [clusterobjectsets], verbs: [list, watch]}
  - {apiGroups: [operators.coreos.com], resources: [clusterserviceversions, operatorconditions], verbs: [list, watch]}

  - {apiGroups: [config.openshift.io], resources: [clusteroperators], verbs: [get]}
  - apiGroups: [config.openshift.io]
    resources: [clusteroperators/status]
    {{- if not .Values.status.mayWriteAnyClusterOperator }}
    resourceNames: {{ include "chandler.clusterOperators" . }}
    {{- end }}
    verbs: [patch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
      [clusteroperators.config.openshift.io, operatorconditions.operators.coreos.com, operators.operators.coreos.com]
    verbs: [create, patch]
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
  - {apiGroups: [operators.coreos.com], resources: [operatorconditions/status], verbs: [patch]}
  # For passing reports on to the leader.
  - {apiGroups: [chandler.dev], resources: [reporters], verbs: [update]}
---
{{ include "chandler.clusterRoleBinding" (list $ "chandler-status" "chandler-status" "status") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "chandler.metadata" (list $ "chandler-status" "status") | nindent 2 }}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [chandler-status], verbs: [get, list, watch, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "chandler.metadata" (list $ "chandler-status" "status") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: chandler-status}
subjects: [{kind: ServiceAccount, name: chandler-status, namespace: {{ quote .Release.Namespace }}}]
