# An operator's Role lets it write its own OperatorCondition, and RBAC cannot narrow that to spec.conditions.
# This does. It tells an administrator from an operator by a right that is not tied to one object's name.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandler-operatorcondition
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [operators.coreos.com]
        apiVersions: ["*"]
        resources: [operatorconditions]
        operations: [UPDATE]
  variables:
    - name: administrator
      expression: >-
        ['update', 'patch'].exists(verb, authorizer.group('operators.coreos.com').resource('operatorconditions')
        .namespace(request.namespace).check(verb).allowed())
    # Go clients write a missing lastTransitionTime back as null or as the year 1, so it is not compared.
    - name: sameOverrides
      expression: >-
        object.?spec.?overrides.orValue([]).map(c, [c.type, c.status, c.reason, c.message]) ==
        oldObject.?spec.?overrides.orValue([]).map(c, [c.type, c.status, c.reason, c.message])
    - name: sameLists
      expression: >-
        object.?spec.?serviceAccounts.orValue([]) == oldObject.?spec.?serviceAccounts.orValue([]) &&
        object.?spec.?deployments.orValue([]) == oldObject.?spec.?deployments.orValue([])
    # With a made-up owner, garbage collection would delete the object and its overrides.
    - name: sameOwners
      expression: object.metadata.?ownerReferences.orValue([]) == oldObject.metadata.?ownerReferences.orValue([])
  validations:
    - expression: (variables.sameOverrides && variables.sameLists && variables.sameOwners) || variables.administrator
      reason: Forbidden
      message: >-
        an operator may change only spec.conditions; overrides, serviceAccounts, deployments and owners need the right
        to update every OperatorCondition in the namespace
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandler-operatorcondition
spec:
  policyName: chandler-operatorcondition
  validationActions: [Deny]
