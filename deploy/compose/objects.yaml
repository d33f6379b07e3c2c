apiVersion: v1
kind: Namespace
metadata:
  name: olmv1-system
---
apiVersion: config.openshift.io/v1
kind: ClusterOperator
metadata:
  name: chandler
spec: {}
