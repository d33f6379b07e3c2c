# The status service fills this in, but never creates it.
apiVersion: config.openshift.io/v1
kind: ClusterOperator
metadata:
  name: chandler
spec: {}
