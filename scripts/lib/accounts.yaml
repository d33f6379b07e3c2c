# The services' accounts on the local cluster, each with the rights that it needs.
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Namespace, metadata: {name: olmv1-system}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: chandler-watcher, namespace: olmv1-system}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: chandler-resolver, namespace: olmv1-system}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: chandler-status, namespace: olmv1-system}}

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: chandler-watcher}
    rules:
      - {apiGroups: ["*"], resources: ["*"], verbs: [list, watch]}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: chandler-watcher}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: chandler-watcher}
    subjects: [{kind: ServiceAccount, name: chandler-watcher, namespace: olmv1-system}]

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: chandler-resolver}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
    subjects: [{kind: ServiceAccount, name: chandler-resolver, namespace: olmv1-system}]

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: chandler-status}
    rules:
      - {apiGroups: [config.openshift.io], resources: [clusteroperators], verbs: [get]}
      - {apiGroups: [config.openshift.io], resources: [clusteroperators/status], verbs: [patch]}
      - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [create]}
      - apiGroups: [apiextensions.k8s.io]
        resources: [customresourcedefinitions]
        resourceNames:
          [clusteroperators.config.openshift.io, operatorconditions.operators.coreos.com, operators.operators.coreos.com]
        verbs: [get, patch]
      - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
      - {apiGroups: [operators.coreos.com], resources: [operatorconditions/status], verbs: [patch]}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: chandler-status}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: chandler-status}
    subjects: [{kind: ServiceAccount, name: chandler-status, namespace: olmv1-system}]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata: {name: chandler-status, namespace: olmv1-system}
    rules:
      - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: chandler-status, namespace: olmv1-system}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: chandler-status}
    subjects: [{kind: ServiceAccount, name: chandler-status, namespace: olmv1-system}]

  # Only for the OperatorConditions of CSVs: a cluster without CSVs, or with --olm-v0-objects=off, can do without.
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: chandler-status-csv-conditions}
    rules:
      # It does not patch them, but can grant operators only the rights that it holds.
      - {apiGroups: [operators.coreos.com], resources: [operatorconditions], verbs: [get, create, update, patch]}
      - {apiGroups: [operators.coreos.com], resources: [clusterserviceversions/status], verbs: [patch]}
      - {apiGroups: [rbac.authorization.k8s.io], resources: [roles], verbs: [get, create, update]}
      - {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings], verbs: [get, create, update, delete]}
      - {apiGroups: [apps], resources: [deployments], verbs: [patch]}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: chandler-status-csv-conditions}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: chandler-status-csv-conditions}
    subjects: [{kind: ServiceAccount, name: chandler-status, namespace: olmv1-system}]

  # Only for adoption: a cluster without CSVs, or with --olm-v0-objects=off, can do without.
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: chandler-status-adoption}
    rules:
      - {apiGroups: [operators.coreos.com], resources: [operators], verbs: [create, delete]}
      - apiGroups: [operators.coreos.com]
        resources: [operators/status, clusterserviceversions, subscriptions, installplans, operatorconditions]
        verbs: [patch]
      - {apiGroups: [""], resources: [namespaces, secrets, configmaps, services, serviceaccounts], verbs: [patch]}
      - {apiGroups: [apps], resources: [deployments], verbs: [patch]}
      - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [patch]}
      - {apiGroups: [apiregistration.k8s.io], resources: [apiservices], verbs: [patch]}
      - {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings, clusterrolebindings], verbs: [patch]}
      # The API server checks for escalation even when only a label of a role or a binding changes.
      - {apiGroups: [rbac.authorization.k8s.io], resources: [roles, clusterroles], verbs: [patch, escalate, bind]}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: chandler-status-adoption}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: chandler-status-adoption}
    subjects: [{kind: ServiceAccount, name: chandler-status, namespace: olmv1-system}]
