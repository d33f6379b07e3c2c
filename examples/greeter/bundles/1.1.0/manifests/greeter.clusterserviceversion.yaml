apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: greeter.v1.1.0
spec:
  displayName: Greeter
  version: 1.1.0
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
                  # The local cluster runs no pods, so this image is never pulled.
                  - {name: greeter, image: "example.invalid/greeter:1.1.0"}
