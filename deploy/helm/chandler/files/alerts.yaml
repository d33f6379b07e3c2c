# Every replica exports the same series about objects, so each rule aggregates the replicas away.
groups:
  - name: chandler.services
    rules:
      - alert: ChandlerServiceDown
        expr: |
          absent(up{job="chandler-watcher"})
          or absent(up{job="chandler-resolver"})
          or absent(up{job="chandler-status"})
          or max by (job) (up{job=~"chandler-.+"}) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No replica of {{ $labels.job }} can be scraped."
          runbook: docs/runbooks.md#chandlerservicedown
      - alert: ChandlerNoLeader
        expr: max by (job) (leader_election_master_status{job=~"chandler-.+"}) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No replica of {{ $labels.job }} holds its Lease, so it writes nothing."
          runbook: docs/runbooks.md#chandlernoleader
      - alert: ChandlerRestarting
        expr: max by (job) (changes(process_start_time_seconds{job=~"chandler-.+"}[30m])) >= 3
        labels: {severity: warning}
        annotations:
          summary: "A replica of {{ $labels.job }} keeps restarting."
          runbook: docs/runbooks.md#chandlerrestarting
      - alert: ChandlerStreamBroken
        expr: max by (job) (chandler_mirrors{job=~"chandler-.+", state="unsynced"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} cannot follow some objects through the watcher."
          runbook: docs/runbooks.md#chandlerstreambroken
      - alert: ChandlerWatchLagging
        expr: |
          histogram_quantile(0.9, sum by (job, le) (rate(chandler_watch_lag_seconds_bucket{job=~"chandler-.+"}[5m]))) > 5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} sees its own writes more than 5 seconds late."
          runbook: docs/runbooks.md#chandlerwatchlagging
      - alert: ChandlerTurnStuck
        expr: max by (job, controller) (workqueue_longest_running_processor_seconds{job=~"chandler-.+"}) > 600
        labels: {severity: warning}
        annotations:
          summary: "The controller {{ $labels.controller }} has spent over 10 minutes on one object."
          runbook: docs/runbooks.md#chandlerturnstuck
      - alert: ChandlerApiServerErrors
        expr: |
          sum by (job) (rate(rest_client_requests_total{job=~"chandler-.+", code=~"401|429|5..|<error>"}[5m]))
          / sum by (job) (rate(rest_client_requests_total{job=~"chandler-.+"}[5m])) > 0.2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Over a fifth of the requests from {{ $labels.job }} to the API server fail."
          runbook: docs/runbooks.md#chandlerapiservererrors
      - alert: ChandlerRpcErrors
        expr: |
          sum by (job) (rate(grpc_server_handled_total{job=~"chandler-.+", grpc_code=~"INTERNAL|UNKNOWN|UNAVAILABLE|DATA_LOSS"}[5m]))
          / sum by (job) (rate(grpc_server_handled_total{job=~"chandler-.+"}[5m])) > 0.2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Over a fifth of the calls to {{ $labels.job }} fail through no fault of the caller."
          runbook: docs/runbooks.md#chandlerrpcerrors
      - alert: ChandlerCertificateExpiring
        expr: min by (job) (chandler_certificate_expiry_timestamp_seconds{job=~"chandler-.+"}) - time() < 14 * 86400
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The certificate of {{ $labels.job }} expires within two weeks."
          runbook: docs/runbooks.md#chandlercertificateexpiring

  - name: chandler.cluster-operators
    rules:
      - alert: ChandlerClusterOperatorUnavailable
        expr: |
          max by (name) (chandler_cluster_operator_condition{job="chandler-status", condition="Available", status!="True"})
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "The ClusterOperator {{ $labels.name }} is not available."
          runbook: docs/runbooks.md#chandlerclusteroperatorunavailable
      - alert: ChandlerClusterOperatorDegraded
        expr: |
          max by (name) (chandler_cluster_operator_condition{job="chandler-status", condition="Degraded", status="True"})
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The ClusterOperator {{ $labels.name }} is degraded."
          runbook: docs/runbooks.md#chandlerclusteroperatordegraded
      - alert: ChandlerClusterUpgradeBlocked
        expr: |
          max by (name) (chandler_cluster_operator_condition{job="chandler-status", condition="Upgradeable", status="False"})
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "The ClusterOperator {{ $labels.name }} holds the cluster's upgrade back."
          runbook: docs/runbooks.md#chandlerclusterupgradeblocked

  - name: chandler.catalogs
    rules:
      - alert: ChandlerCatalogNotServing
        expr: |
          max by (name) (chandler_catalog_condition{job="chandler-resolver", condition="Serving", reason="Unavailable"})
          or min by (name) (chandler_catalog_loaded{job="chandler-resolver"}) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The catalog {{ $labels.name }} is not served by every replica."
          runbook: docs/runbooks.md#chandlercatalognotserving
      - alert: ChandlerCatalogStale
        expr: |
          max by (name) (chandler_catalog_condition{job="chandler-resolver", condition="Progressing", reason!="Succeeded"})
          and on (name) chandler_catalog_condition{job="chandler-resolver", condition="Serving", status="True"}
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The catalog {{ $labels.name }} cannot be refreshed, and serves its last good content."
          runbook: docs/runbooks.md#chandlercatalogstale
      - alert: ChandlerPullSecretUnusable
        expr: max(chandler_pull_secrets_skipped{job="chandler-resolver"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A pull Secret cannot be used."
          runbook: docs/runbooks.md#chandlerpullsecretunusable

  - name: chandler.extensions
    rules:
      - alert: ChandlerExtensionFailing
        expr: |
          max by (name) (
            chandler_extension_condition{job="chandler-resolver", condition="Installed", status!="True"}
            or chandler_extension_condition{job="chandler-resolver", condition="Progressing", reason!~"Succeeded|Retrying"}
          )
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The extension {{ $labels.name }} does not reach its spec."
          runbook: docs/runbooks.md#chandlerextensionfailing
      - alert: ChandlerExtensionUnavailable
        expr: |
          max by (name) (chandler_extension_condition{job="chandler-resolver", condition="Available", status="False"})
          and on (name) chandler_extension_condition{job="chandler-resolver", condition="Installed", status="True"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The installed extension {{ $labels.name }} is not ready."
          runbook: docs/runbooks.md#chandlerextensionunavailable
      - alert: ChandlerExtensionHeld
        expr: |
          max by (name) (chandler_extension_condition{job="chandler-resolver", condition="Progressing", reason="Retrying"})
          and on (name) chandler_extension_condition{job="chandler-resolver", condition="Installed", status="True"}
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "A change to the installed extension {{ $labels.name }} is held up."
          runbook: docs/runbooks.md#chandlerextensionheld
      - alert: ChandlerExtensionDeprecated
        expr: max by (name) (chandler_extension_deprecated{job="chandler-resolver"}) == 1
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "The extension {{ $labels.name }} uses something deprecated."
          runbook: docs/runbooks.md#chandlerextensiondeprecated
      - alert: ChandlerUpgradeAwaitingApproval
        expr: |
          max by (name, version) (chandler_extension_upgrade_available{job="chandler-resolver", reason="AwaitingApproval"})
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "Version {{ $labels.version }} of the extension {{ $labels.name }} waits for approval."
          runbook: docs/runbooks.md#chandlerupgradeawaitingapproval
