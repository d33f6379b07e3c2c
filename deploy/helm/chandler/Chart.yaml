apiVersion: v2
name: chandler
description: Installs, upgrades and reports on Kubernetes operators.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
