apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterobjectdeployments.olm.operatorframework.io
  labels:
    app.kubernetes.io/managed-by: chandler
spec:
  group: olm.operatorframework.io
  scope: Cluster
  names:
    kind: ClusterObjectDeployment
    listKind: ClusterObjectDeploymentList
    plural: clusterobjectdeployments
    singular: clusterobjectdeployment
    shortNames: [cod]
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Available, type: string, jsonPath: '.status.conditions[?(@.type=="Available")].status'}
        - {name: Progressing, type: string, jsonPath: '.status.conditions[?(@.type=="Progressing")].status'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          description: Rolls a template out as numbered ClusterObjectSets.
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata:
              type: object
              properties:
                name: {type: string, maxLength: 63} # It becomes a label value on every installed object.
            spec:
              type: object
              required: [template]
              properties:
                revisionHistoryLimit:
                  description: How many archived revisions are kept.
                  type: integer
                  format: int32
                  minimum: 0
                  maximum: 50
                  default: 5
                template:
                  description: What the newest revision should be.
                  type: object
                  required: [spec]
                  properties:
                    metadata:
                      type: object
                      properties:
                        labels: &texts {type: object, maxProperties: 32, additionalProperties: {type: string}}
                        annotations: *texts
                    spec:
                      type: object
                      required: [phases, collisionProtection]
                      properties:
                        collisionProtection:
                          description: >-
                            Which existing objects may be taken over: none (Prevent), those without a controller
                            (IfNoController) or all (None). A phase or an object may override it.
                          type: string
                          enum: &protections [Prevent, IfNoController, None]
                        phases:
                          description: Applied in order; each waits until the one before is ready.
                          type: array
                          minItems: 1
                          maxItems: 20
                          x-kubernetes-list-type: map
                          x-kubernetes-list-map-keys: [name]
                          items:
                            type: object
                            required: [name, objects]
                            properties:
                              name: {type: string, maxLength: 63, pattern: "^[a-z0-9]+(-+[a-z0-9]+)*$"}
                              collisionProtection: {type: string, enum: *protections}
                              objects:
                                type: array
                                maxItems: 50
                                items:
                                  description: An object, given in place or as a key of an immutable Secret.
                                  type: object
                                  oneOf: [{required: [object]}, {required: [ref]}]
                                  properties:
                                    collisionProtection: {type: string, enum: *protections}
                                    object:
                                      type: object
                                      x-kubernetes-embedded-resource: true
                                      x-kubernetes-preserve-unknown-fields: true
                                    ref:
                                      type: object
                                      required: [name, key]
                                      properties:
                                        name: {type: string, minLength: 1, maxLength: 253}
                                        namespace: {type: string, maxLength: 63}
                                        key: {type: string, minLength: 1, maxLength: 253}
                        progressDeadlineMinutes:
                          description: How long a rollout may take before it is reported as failing.
                          type: integer
                          format: int32
                          minimum: 10
                          maximum: 720
                        progressionProbes:
                          description: An object is ready when it passes every probe that selects it.
                          type: array
                          minItems: 1
                          maxItems: 20
                          x-kubernetes-list-type: atomic
                          items:
                            type: object
                            required: [selector, assertions]
                            properties:
                              selector:
                                type: object
                                required: [type]
                                x-kubernetes-validations:
                                  - rule: (self.type == 'GroupKind') == has(self.groupKind)
                                    message: groupKind is required when type is GroupKind, and forbidden otherwise
                                  - rule: (self.type == 'Label') == has(self.label)
                                    message: label is required when type is Label, and forbidden otherwise
                                properties:
                                  type: {type: string, enum: [GroupKind, Label]}
                                  groupKind:
                                    type: object
                                    required: [group, kind]
                                    properties:
                                      group: {type: string}
                                      kind: {type: string}
                                  label:
                                    type: object
                                    x-kubernetes-map-type: atomic
                                    properties:
                                      matchLabels: {type: object, additionalProperties: {type: string}}
                                      matchExpressions:
                                        type: array
                                        x-kubernetes-list-type: atomic
                                        items:
                                          type: object
                                          required: [key, operator]
                                          properties:
                                            key: {type: string}
                                            operator: {type: string}
                                            values: {type: array, x-kubernetes-list-type: atomic, items: {type: string}}
                                    x-kubernetes-validations:
                                      - rule: has(self.matchLabels) != has(self.matchExpressions)
                                        message: exactly one of matchLabels or matchExpressions must be set
                              assertions:
                                type: array
                                minItems: 1
                                maxItems: 20
                                x-kubernetes-list-type: atomic
                                items:
                                  type: object
                                  required: [type]
                                  x-kubernetes-validations:
                                    - rule: (self.type == 'ConditionEqual') == has(self.conditionEqual)
                                      message: conditionEqual is required when type is ConditionEqual, and forbidden otherwise
                                    - rule: (self.type == 'FieldsEqual') == has(self.fieldsEqual)
                                      message: fieldsEqual is required when type is FieldsEqual, and forbidden otherwise
                                    - rule: (self.type == 'FieldValue') == has(self.fieldValue)
                                      message: fieldValue is required when type is FieldValue, and forbidden otherwise
                                  properties:
                                    type: {type: string, enum: [ConditionEqual, FieldsEqual, FieldValue]}
                                    conditionEqual:
                                      type: object
                                      required: [type, status]
                                      properties:
                                        type: &text {type: string, minLength: 1, maxLength: 200}
                                        status: {type: string, enum: ["True", "False"]}
                                    fieldsEqual:
                                      type: object
                                      required: [fieldA, fieldB]
                                      properties:
                                        fieldA: &path
                                          type: string
                                          maxLength: 200
                                          pattern: ^[A-Za-z0-9]+([.][A-Za-z0-9]+)*$
                                        fieldB: *path
                                    fieldValue:
                                      type: object
                                      required: [fieldPath, value]
                                      properties:
                                        fieldPath: *path
                                        value: *text
            status:
              type: object
              properties:
                observedGeneration: {type: integer, format: int64, minimum: 0}
                revision:
                  description: The highest revision number used so far.
                  type: integer
                  format: int64
                  minimum: 0
                conditions: &conditions
                  description: The state of the rollout.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, message, lastTransitionTime]
                    properties:
                      type: {type: string, maxLength: 316}
                      status: {type: string, enum: ["True", "False", Unknown]}
                      reason: {type: string, minLength: 1, maxLength: 1024}
                      message: {type: string, maxLength: 32768}
                      lastTransitionTime: {type: string, format: date-time}
                      observedGeneration: {type: integer, format: int64, minimum: 0}
                activeRevisions:
                  description: The revisions that are not archived.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string}
                      conditions: *conditions
