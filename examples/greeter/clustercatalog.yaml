# scripts/publish-example fills in IMAGE.
apiVersion: olm.operatorframework.io/v1
kind: ClusterCatalog
metadata:
  name: examples
spec:
  source:
    type: Image
    image:
      ref: IMAGE
