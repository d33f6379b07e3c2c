# Every request of the programs under test, and of the account that installs for them.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: Metadata
    userGroups: [system:serviceaccounts:olmv1-system, system:serviceaccounts:fleet]
