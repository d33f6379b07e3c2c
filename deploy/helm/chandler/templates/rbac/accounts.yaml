{{- range $name, $_ := include "chandler.ports" . | fromYaml }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "chandler.metadata" (list $ (print "chandler-" $name) $name) | nindent 2 }}
automountServiceAccountToken: false
{{- if and (eq $name "resolver") $.Values.registries.pullSecrets }}
imagePullSecrets:
  {{- range $.Values.registries.pullSecrets }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}
---
# A bundle may hold any object, and grant its operator any right.
{{ include "chandler.clusterRoleBinding" (list $ "chandler-resolver" "cluster-admin" "resolver") }}
---
{{ include "chandler.clusterRole" (list $ "chandler-watcher") }}
rules:
  - {apiGroups: ["*"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: [chandler.dev], resources: [reporters], resourceNames: [Watcher], verbs: [update]}
---
{{ include "chandler.clusterRoleBinding" (list $ "chandler-watcher" "chandler-watcher" "watcher") }}
---
# For checking callers.
{{ include "chandler.clusterRoleBinding" (list $ "chandler-auth-delegator" "system:auth-delegator" "watcher" "status") }}
---
# For the CA of callers' client certificates.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: chandler-authentication-reader
  namespace: kube-system
  labels:
    {{- include "chandler.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: extension-apiserver-authentication-reader}
subjects:
  {{- range list "watcher" "status" }}
  - {kind: ServiceAccount, name: chandler-{{ . }}, namespace: {{ quote $.Release.Namespace }}}
  {{- end }}
