apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterextensions.olm.operatorframework.io
  labels:
    app.kubernetes.io/managed-by: chandler
spec:
  group: olm.operatorframework.io
  scope: Cluster
  names:
    kind: ClusterExtension
    listKind: ClusterExtensionList
    plural: clusterextensions
    singular: clusterextension
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Installed Bundle, type: string, jsonPath: .status.install.bundle.name}
        - {name: Version, type: string, jsonPath: .status.install.bundle.version}
        - {name: Installed, type: string, jsonPath: '.status.conditions[?(@.type=="Installed")].status'}
        - {name: Progressing, type: string, jsonPath: '.status.conditions[?(@.type=="Progressing")].status'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          description: Asks for a package to be installed and kept up to date.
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
              required: [namespace, source]
              properties:
                namespace:
                  description: Where namespaced objects go. It must exist.
                  type: string
                  maxLength: 63
                  x-kubernetes-validations:
                    - {rule: self == oldSelf, message: namespace is immutable}
                    - rule: self.matches('^[a-z0-9]+(-+[a-z0-9]+)*$')
                      message: namespace must be a valid DNS1123 label
                serviceAccount:
                  description: If set, the extension is installed with the rights of this account in its namespace.
                  type: object
                  minProperties: 1
                  properties:
                    name:
                      type: string
                      minLength: 1
                      maxLength: 253
                      x-kubernetes-validations:
                        - {rule: self == oldSelf, message: name is immutable once set but may be cleared}
                        - rule: &subdomain self.matches('^[a-z0-9]+(([.]|-+)[a-z0-9]+)*$')
                          message: >-
                            name must be a valid DNS1123 subdomain. It must contain only lowercase
                            alphanumeric characters, hyphens (-) or periods (.), start and end with an
                            alphanumeric character, and be no longer than 253 characters
                source:
                  description: Where the bundle comes from.
                  type: object
                  required: [sourceType]
                  x-kubernetes-validations:
                    - rule: (self.sourceType == 'Catalog') == has(self.catalog)
                      message: catalog is required when sourceType is Catalog, and forbidden otherwise
                  properties:
                    sourceType: {type: string, enum: [Catalog]}
                    catalog:
                      type: object
                      required: [packageName]
                      properties:
                        packageName:
                          description: The package to install.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - {rule: self == oldSelf, message: packageName is immutable}
                            - rule: *subdomain
                              message: >-
                                packageName must be a valid DNS1123 subdomain. It must contain only lowercase
                                alphanumeric characters, hyphens (-) or periods (.), start and end with an
                                alphanumeric character, and be no longer than 253 characters
                        version:
                          description: A version or a range, such as 1.2.3, 1.x or ">=1.2, <2". Absent means any.
                          type: string
                          maxLength: 64
                          x-kubernetes-validations:
                            # With a comma added, every term ends in a separator.
                            - rule: "(self + ',').matches(r'^(\\s*([<>!]?=|=?[<>]|~>?|\\^)?\\s*v?\
                                (0|[1-9]\\d*|[xX*])(\\.(0|[1-9]\\d*|[xX*])){0,2}\
                                (-[-0-9A-Za-z]+(\\.[-0-9A-Za-z]+)*)?(\\+[-0-9A-Za-z]+(\\.[-0-9A-Za-z]+)*)?\
                                \\s*(,|\\s|\\|\\|))+$')"
                              message: invalid version expression
                        channels:
                          description: Only bundles in one of these channels count. Absent means any.
                          type: array
                          maxItems: 256
                          items:
                            type: string
                            maxLength: 253
                            x-kubernetes-validations:
                              - {rule: *subdomain, message: channels entries must be valid DNS1123 subdomains}
                        selector:
                          description: Only ClusterCatalogs with these labels count. Absent means all.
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
                        upgradeConstraintPolicy:
                          description: SelfCertified ignores the catalog's upgrade edges, and so allows downgrades.
                          type: string
                          enum: [CatalogProvided, SelfCertified]
                          default: CatalogProvided
                install:
                  description: Checks made before anything is applied.
                  type: object
                  x-kubernetes-validations:
                    - rule: has(self.preflight)
                      message: at least one of [preflight] are required when install is specified
                  properties:
                    preflight:
                      type: object
                      x-kubernetes-validations:
                        - rule: has(self.crdUpgradeSafety)
                          message: at least one of [crdUpgradeSafety] are required when preflight is specified
                      properties:
                        crdUpgradeSafety:
                          description: Strict, the default, refuses CRD changes that could harm stored objects.
                          type: object
                          required: [enforcement]
                          properties:
                            enforcement: {type: string, enum: [Strict, None]}
                config:
                  description: Settings for the bundle, such as watchNamespace.
                  type: object
                  required: [configType]
                  x-kubernetes-validations:
                    - rule: (self.configType == 'Inline') == has(self.inline)
                      message: inline is required when configType is Inline, and forbidden otherwise
                  properties:
                    configType: {type: string, enum: [Inline]}
                    inline: {type: object, minProperties: 1, x-kubernetes-preserve-unknown-fields: true}
                progressDeadlineMinutes:
                  description: How long a rollout may take before it is reported as failing.
                  type: integer
                  format: int32
                  minimum: 10
                  maximum: 720
            status:
              type: object
              properties:
                conditions: &conditions
                  description: The state of the install, and any deprecations.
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
                install:
                  description: What is installed, named as its catalog names it.
                  type: object
                  required: [bundle]
                  properties:
                    bundle:
                      type: object
                      required: [name, version]
                      properties:
                        name: {type: string}
                        version: {type: string}
                        release: {type: string}
