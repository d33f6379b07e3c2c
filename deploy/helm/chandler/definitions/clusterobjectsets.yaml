apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterobjectsets.olm.operatorframework.io
  labels:
    app.kubernetes.io/managed-by: chandler
spec:
  group: olm.operatorframework.io
  scope: Cluster
  names:
    kind: ClusterObjectSet
    listKind: ClusterObjectSetList
    plural: clusterobjectsets
    singular: clusterobjectset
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
          description: One immutable revision of a set of objects.
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              required: [lifecycleState, revision, collisionProtection]
              properties:
                lifecycleState:
                  description: Archiving removes the objects that no later revision has taken over.
                  type: string
                  enum: [Active, Archived]
                  x-kubernetes-validations:
                    - {rule: oldSelf != 'Archived' || self == 'Archived', message: cannot un-archive}
                revision:
                  description: Orders the revisions of one owner.
                  type: integer
                  format: int64
                  minimum: 1
                  x-kubernetes-validations:
                    - {rule: self == oldSelf, message: revision is immutable}
                collisionProtection:
                  description: >-
                    Which existing objects may be taken over: none (Prevent), those without a controller
                    (IfNoController) or all (None). A phase or an object may override it.
                  type: string
                  enum: &protections [Prevent, IfNoController, None]
                  x-kubernetes-validations:
                    - {rule: self == oldSelf, message: collisionProtection is immutable}
                phases:
                  description: Applied in order; each waits until the one before is ready.
                  type: array
                  maxItems: 20
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  x-kubernetes-validations:
                    - {rule: size(oldSelf) == 0 || self == oldSelf, message: phases is immutable}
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
                conditions:
                  description: Progressing, Available and Succeeded.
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
                observedPhases:
                  description: The digest of each phase's content when it was first read.
                  type: array
                  maxItems: 20
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name, digest]
                    properties:
                      name: {type: string, minLength: 1, maxLength: 63}
                      digest: {type: string, maxLength: 256, pattern: "^[a-z0-9]+:[0-9a-f]+$"}
