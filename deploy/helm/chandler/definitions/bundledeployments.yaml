apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: bundledeployments.core.rukpak.io
  labels:
    app.kubernetes.io/managed-by: chandler
spec:
  group: core.rukpak.io
  scope: Cluster
  names:
    kind: BundleDeployment
    listKind: BundleDeploymentList
    plural: bundledeployments
    singular: bundledeployment
    shortNames: [bd, bds]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Active Bundle, type: string, jsonPath: .status.activeBundle}
        - {name: Install State, type: string, jsonPath: '.status.conditions[?(@.type=="Installed")].reason'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          description: Installs the bundle in an image.
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              required: [provisionerClassName, template]
              properties:
                provisionerClassName: {type: string, description: Chandler fulfils core-rukpak-io-plain.}
                config: &anything {type: object, x-kubernetes-preserve-unknown-fields: true}
                template:
                  type: object
                  required: [spec]
                  properties:
                    metadata: *anything
                    spec:
                      type: object
                      required: [provisionerClassName, source]
                      properties:
                        provisionerClassName:
                          description: core-rukpak-io-registry for a registry+v1 bundle, core-rukpak-io-plain for plain+v0.
                          type: string
                        source:
                          description: Sources other than image are kept, and reported as unsupported.
                          type: object
                          required: [type]
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            type: {type: string}
                            image:
                              type: object
                              required: [ref]
                              properties:
                                ref: {type: string}
                                pullSecret: {type: string}
            status:
              type: object
              properties:
                observedGeneration: {type: integer, format: int64}
                activeBundle: {type: string, description: The ClusterObjectSet that is installed.}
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
