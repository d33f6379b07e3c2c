apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: operatorconditions.operators.coreos.com
  labels:
    app.kubernetes.io/managed-by: chandler
spec:
  group: operators.coreos.com
  scope: Namespaced
  names:
    kind: OperatorCondition
    listKind: OperatorConditionList
    plural: operatorconditions
    singular: operatorcondition
    shortNames: [condition]
    categories: [olm]
  versions:
    - name: v2
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          description: Lets a running operator put off its own upgrade.
          required: [metadata]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              properties:
                serviceAccounts: &accounts
                  description: The accounts that may write this object.
                  type: array
                  items: {type: string}
                deployments: &deployments
                  description: The Deployments that are told its name, in OPERATOR_CONDITION_NAME.
                  type: array
                  items: {type: string}
                conditions:
                  description: What the operator says. Upgradeable=False holds its upgrade.
                  type: array
                  items: &condition
                    type: object
                    required: [type, status, reason, message, lastTransitionTime]
                    properties: &fields
                      type:
                        type: string
                        maxLength: 316
                        pattern: '^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$'
                      status: {type: string, enum: ["True", "False", Unknown]}
                      reason: {type: string, minLength: 1, maxLength: 1024, pattern: '^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$'}
                      message: {type: string, maxLength: 32768}
                      lastTransitionTime: {type: string, format: date-time}
                      observedGeneration: {type: integer, format: int64, minimum: 0}
                overrides: &overrides
                  description: What an administrator says instead.
                  type: array
                  items:
                    type: object
                    required: [type, status, reason, message]
                    properties: *fields
            status: &status
              type: object
              properties:
                conditions:
                  description: The operator's conditions, each with the generation at which it was acknowledged.
                  type: array
                  items: *condition
    - name: v1
      served: true
      storage: false
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          description: Has no spec.conditions, so a write through it loses them. Use v2.
          required: [metadata]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              properties:
                serviceAccounts: *accounts
                deployments: *deployments
                overrides: *overrides
            status: *status
