apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: operators.operators.operatorframework.io
  labels:
    app.kubernetes.io/managed-by: chandler
spec:
  group: operators.operatorframework.io
  scope: Cluster
  names: {kind: Operator, listKind: OperatorList, plural: operators, singular: operator}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Package, type: string, jsonPath: .spec.packageName}
        - {name: Resolved, type: string, jsonPath: '.status.conditions[?(@.type=="Resolved")].status'}
        - {name: Installed, type: string, jsonPath: '.status.conditions[?(@.type=="Installed")].status'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          description: Asks for a package, and for whatever it depends on.
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              required: [packageName]
              properties:
                packageName: {type: string, maxLength: 48, pattern: "^[a-z0-9]+(-[a-z0-9]+)*$"}
                version: {type: string, maxLength: 64, description: A version or a range.}
                channel: {type: string, maxLength: 48, pattern: "^[a-z0-9]+([.-][a-z0-9]+)*$"}
                upgradeConstraintPolicy:
                  description: Ignore allows a change of version that follows no upgrade edge.
                  type: string
                  enum: [Enforce, Ignore]
            status:
              type: object
              properties:
                resolvedBundleResource: {type: string, description: The image of the chosen bundle.}
                installedBundleResource: {type: string, description: The image of the installed bundle.}
                conditions:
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
