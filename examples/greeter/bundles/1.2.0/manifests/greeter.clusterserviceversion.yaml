apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: greeter.v1.2.0
spec:
  displayName: Greeter
  version: 1.2.0
  installModes:
    - {type: AllNamespaces, supported: true}
  customresourcedefinitions:
    owned:
      - {name: greetings.example.com, version: v1, kind: Greeting}
  install:
    strategy: deployment
    spec:
      clusterPermissions:
        - serviceAccountName: greeter
          rules:
            - {apiGroups: [example.com], resources: [greetings], verbs: [get, list, watch]}
            - {apiGroups: [""], resources: [events], verbs: [create]}
      deployments:
        - name: greeter
          spec:
            selector:
              matchLabels: {app: greeter}
            template:
              metadata:
                labels: {app: greeter}
              spec:
                serviceAccountName: greeter
                containers:
                  # A bad release: on the local cluster, an image of this name never becomes ready.
                  - {name: greeter, image: "example.invalid/never-ready:1.2.0"}
