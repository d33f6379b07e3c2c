apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clustercatalogs.olm.operatorframework.io
  labels:
    app.kubernetes.io/managed-by: chandler
spec:
  group: olm.operatorframework.io
  scope: Cluster
  names:
    kind: ClusterCatalog
    listKind: ClusterCatalogList
    plural: clustercatalogs
    singular: clustercatalog
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: LastUnpacked, type: date, jsonPath: .status.lastUnpacked}
        - {name: Serving, type: string, jsonPath: '.status.conditions[?(@.type=="Serving")].status'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          description: Offers the packages of a file-based catalog to ClusterExtensions.
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              required: [source]
              properties:
                priority:
                  description: Among catalogs that offer a package, the highest wins.
                  type: integer
                  format: int32
                  minimum: -2147483648
                  maximum: 2147483647
                  default: 0
                availabilityMode:
                  description: Unavailable withdraws the catalog without deleting it.
                  type: string
                  enum: [Available, Unavailable]
                  default: Available
                source:
                  description: Where the content comes from.
                  type: object
                  required: [type]
                  x-kubernetes-validations:
                    - rule: (self.type == 'Image') == has(self.image)
                      message: image is required when source type is Image, and forbidden otherwise
                  properties:
                    type: {type: string, enum: [Image]}
                    image:
                      type: object
                      required: [ref]
                      x-kubernetes-validations:
                        - rule: "!has(self.pollIntervalMinutes) || !self.ref.matches('@.*:')"
                          message: cannot specify pollIntervalMinutes while using digest-based image
                      properties:
                        pollIntervalMinutes:
                          description: How often to look for a new image under the tag.
                          type: integer
                          minimum: 1
                        ref:
                          description: HOST/PATH:TAG or HOST/PATH@DIGEST.
                          type: string
                          maxLength: 1000
                          # '@.*:' marks a digest. Lengths count from the last colon, so a port does not add to them.
                          x-kubernetes-validations:
                            - rule: self.matches(r'^[A-Za-z0-9]+\b')
                              message: >-
                                must start with a valid domain. valid domains must be alphanumeric characters
                                (lowercase and uppercase) separated by the "." character.
                            - rule: self.matches('/[a-z0-9]')
                              message: >-
                                a valid name is required. valid names must contain lowercase alphanumeric characters
                                separated only by the ".", "_", "__", "-" characters.
                            - rule: self.contains(':')
                              message: must end with a digest or a tag
                            - rule: self.matches('@.*:') || !self.matches(':[^:]{128,}$')
                              message: tag is invalid. the tag must not be more than 127 characters
                            - rule: self.matches(r'@.*:|^[^:]*$|:\w[\w.-]*$')
                              message: >-
                                tag is invalid. valid tags must begin with a word character (alphanumeric + "_")
                                followed by word characters or ".", and "-" characters
                            - rule: "!self.matches('@.*:') || self.matches('@[A-Za-z]([-_+.][A-Za-z]|[A-Za-z0-9])*:')"
                              message: >-
                                digest algorithm is not valid. valid algorithms must start with an uppercase or
                                lowercase alpha character followed by alphanumeric characters and may contain the
                                "-", "_", "+", and "." characters.
                            - rule: "!self.matches('@.*:[^:]{0,31}$')"
                              message: digest is not valid. the encoded string must be at least 32 characters
                            - rule: "!self.matches('@.*:') || self.matches(':[0-9A-Fa-f]*$')"
                              message: >-
                                digest is not valid. the encoded string must only contain hex characters
                                (A-F, a-f, 0-9)
            status:
              type: object
              properties:
                conditions:
                  description: Serving and Progressing.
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
                lastUnpacked:
                  description: When the present digest was unpacked.
                  type: string
                  format: date-time
                resolvedSource:
                  description: The image being served, by digest.
                  type: object
                  required: [type, image]
                  properties:
                    type: {type: string, enum: [Image]}
                    image:
                      type: object
                      required: [ref]
                      properties:
                        ref: {type: string, maxLength: 1000, pattern: "@.*:"}
                urls:
                  description: Where the catalog's HTTP API is.
                  type: object
                  required: [base]
                  properties:
                    base: {type: string, maxLength: 525, pattern: "^(?i:https?):"}
