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
        resourceNames: [clusteroperators.config.openshift.io]
        verbs: [get, patch]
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
