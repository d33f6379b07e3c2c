apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: operators.operators.coreos.com
  labels:
    app.kubernetes.io/managed-by: chandler
spec:
  group: operators.coreos.com
  scope: Cluster
  names:
    kind: Operator
    listKind: OperatorList
    plural: operators
    singular: operator
    categories: [olm]
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          description: A list of the objects that carry one operator's label. It controls nothing.
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec: {type: object}
            status:
              type: object
              properties:
                components:
                  type: object
                  required: [labelSelector]
                  properties:
                    labelSelector:
                      description: Selects the components.
                      type: object
                      x-kubernetes-map-type: atomic
                      properties:
                        matchLabels:
                          type: object
                          additionalProperties: {type: string}
                        matchExpressions:
                          type: array
                          items:
                            type: object
                            required: [key, operator]
                            properties:
                              key: {type: string}
                              operator: {type: string}
                              values: {type: array, items: {type: string}}
                    refs:
                      description: The components, by kind, namespace and name.
                      type: array
                      items:
                        type: object
                        properties:
                          apiVersion: {type: string}
                          kind: {type: string}
                          namespace: {type: string}
                          name: {type: string}
                          uid: {type: string}
                          resourceVersion: {type: string}
                          fieldPath: {type: string}
                          conditions:
                            type: array
                            items:
                              type: object
                              required: [type, status]
                              properties:
                                type: {type: string}
                                status: {type: string}
                                reason: {type: string}
                                message: {type: string}
                                lastUpdateTime: {type: string, format: date-time}
                                lastTransitionTime: {type: string, format: date-time}
