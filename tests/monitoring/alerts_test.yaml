# For `promtool test rules`. Each alert is seen silent and firing, beside series that must not fire it.
rule_files: [../../deploy/helm/chandler/files/alerts.yaml]
tests:
  - name: A service is down when its last replica is, or when it has no target
    interval: 1m
    input_series:
      - {series: 'up{job="chandler-watcher", instance="a"}', values: 1x9}
      - {series: 'up{job="chandler-watcher", instance="b"}', values: 0x9}
      - {series: 'up{job="chandler-resolver"}', values: 0x9}
    alert_rule_test:
      - {alertname: ChandlerServiceDown, eval_time: 4m}
      - alertname: ChandlerServiceDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, job: chandler-resolver}
            exp_annotations:
              summary: No replica of chandler-resolver can be scraped.
              runbook: docs/runbooks.md#chandlerservicedown
          - exp_labels: {severity: critical, job: chandler-status}
            exp_annotations:
              summary: No replica of chandler-status can be scraped.
              runbook: docs/runbooks.md#chandlerservicedown

  - name: A follower is no fault
    interval: 1m
    input_series:
      - {series: 'leader_election_master_status{job="chandler-resolver", instance="a"}', values: 0x9}
      - {series: 'leader_election_master_status{job="chandler-resolver", instance="b"}', values: 0x9}
      - {series: 'leader_election_master_status{job="chandler-status", instance="a"}', values: 0x9}
      - {series: 'leader_election_master_status{job="chandler-status", instance="b"}', values: 1x9}
    alert_rule_test:
      - {alertname: ChandlerNoLeader, eval_time: 4m}
      - alertname: ChandlerNoLeader
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, job: chandler-resolver}
            exp_annotations:
              summary: No replica of chandler-resolver holds its Lease, so it writes nothing.
              runbook: docs/runbooks.md#chandlernoleader

  - name: One restart is no loop
    interval: 1m
    input_series:
      - {series: 'process_start_time_seconds{job="chandler-resolver"}', values: 1 2 3 4 4}
      - {series: 'process_start_time_seconds{job="chandler-watcher"}', values: 1 2 2 2 2}
      - {series: 'process_start_time_seconds{job="other"}', values: 1 2 3 4 5}
    alert_rule_test:
      - {alertname: ChandlerRestarting, eval_time: 2m}
      - alertname: ChandlerRestarting
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: warning, job: chandler-resolver}
            exp_annotations:
              summary: A replica of chandler-resolver keeps restarting.
              runbook: docs/runbooks.md#chandlerrestarting

  - name: An absent kind is no broken stream
    interval: 1m
    input_series:
      - {series: 'chandler_mirrors{job="chandler-resolver", instance="a", state="unsynced"}', values: 1x20}
      - {series: 'chandler_mirrors{job="chandler-resolver", instance="b", state="unsynced"}', values: 1x20}
      - {series: 'chandler_mirrors{job="chandler-status", state="unsynced"}', values: 0x20}
      - {series: 'chandler_mirrors{job="chandler-status", state="absent"}', values: 3x20}
    alert_rule_test:
      - {alertname: ChandlerStreamBroken, eval_time: 9m}
      - alertname: ChandlerStreamBroken
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, job: chandler-resolver}
            exp_annotations:
              summary: chandler-resolver cannot follow some objects through the watcher.
              runbook: docs/runbooks.md#chandlerstreambroken

  - name: Only lasting lag counts
    interval: 1m
    input_series:
      - {series: 'chandler_watch_lag_seconds_bucket{job="chandler-resolver", le="5"}', values: 0+1x20}
      - {series: 'chandler_watch_lag_seconds_bucket{job="chandler-resolver", le="10"}', values: 0+9x20}
      - {series: 'chandler_watch_lag_seconds_bucket{job="chandler-resolver", le="+Inf"}', values: 0+9x20}
      - {series: 'chandler_watch_lag_seconds_bucket{job="chandler-status", le="5"}', values: 0+9x20}
      - {series: 'chandler_watch_lag_seconds_bucket{job="chandler-status", le="10"}', values: 0+9x20}
      - {series: 'chandler_watch_lag_seconds_bucket{job="chandler-status", le="+Inf"}', values: 0+9x20}
    alert_rule_test:
      - {alertname: ChandlerWatchLagging, eval_time: 14m}
      - alertname: ChandlerWatchLagging
        eval_time: 19m
        exp_alerts:
          - exp_labels: {severity: warning, job: chandler-resolver}
            exp_annotations:
              summary: chandler-resolver sees its own writes more than 5 seconds late.
              runbook: docs/runbooks.md#chandlerwatchlagging

  - name: A turn may take ten minutes
    interval: 1m
    input_series:
      - series: 'workqueue_longest_running_processor_seconds{job="chandler-resolver", controller="operator"}'
        values: 0+60x20
    alert_rule_test:
      - {alertname: ChandlerTurnStuck, eval_time: 10m}
      - alertname: ChandlerTurnStuck
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, job: chandler-resolver, controller: operator}
            exp_annotations:
              summary: The controller operator has spent over 10 minutes on one object.
              runbook: docs/runbooks.md#chandlerturnstuck

  - name: Conflicts and missing objects are routine
    interval: 1m
    input_series:
      - {series: 'rest_client_requests_total{job="chandler-resolver", code="200"}', values: 0+9x20}
      - {series: 'rest_client_requests_total{job="chandler-resolver", code="<error>"}', values: 0+9x20}
      - {series: 'rest_client_requests_total{job="chandler-status", code="404"}', values: 0+9x20}
      - {series: 'rest_client_requests_total{job="chandler-status", code="409"}', values: 0+9x20}
    alert_rule_test:
      - {alertname: ChandlerApiServerErrors, eval_time: 14m}
      - alertname: ChandlerApiServerErrors
        eval_time: 19m
        exp_alerts:
          - exp_labels: {severity: warning, job: chandler-resolver}
            exp_annotations:
              summary: Over a fifth of the requests from chandler-resolver to the API server fail.
              runbook: docs/runbooks.md#chandlerapiservererrors

  - name: A caller's mistakes page nobody
    interval: 1m
    input_series:
      - {series: 'grpc_server_handled_total{job="chandler-status", grpc_code="OK"}', values: 0+9x20}
      - {series: 'grpc_server_handled_total{job="chandler-status", grpc_code="UNAVAILABLE"}', values: 0+9x20}
      - {series: 'grpc_server_handled_total{job="chandler-resolver", grpc_code="PERMISSION_DENIED"}', values: 0+9x20}
      - {series: 'grpc_server_handled_total{job="chandler-resolver", grpc_code="INVALID_ARGUMENT"}', values: 0+9x20}
    alert_rule_test:
      - {alertname: ChandlerRpcErrors, eval_time: 14m}
      - alertname: ChandlerRpcErrors
        eval_time: 19m
        exp_alerts:
          - exp_labels: {severity: warning, job: chandler-status}
            exp_annotations:
              summary: Over a fifth of the calls to chandler-status fail through no fault of the caller.
              runbook: docs/runbooks.md#chandlerrpcerrors

  - name: Eleven days are too few, and 23 are enough
    interval: 1m
    input_series:
      - {series: 'chandler_certificate_expiry_timestamp_seconds{job="chandler-watcher"}', values: 1000000x20}
      - {series: 'chandler_certificate_expiry_timestamp_seconds{job="chandler-resolver"}', values: 2000000x20}
    alert_rule_test:
      - {alertname: ChandlerCertificateExpiring, eval_time: 14m}
      - alertname: ChandlerCertificateExpiring
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, job: chandler-watcher}
            exp_annotations:
              summary: The certificate of chandler-watcher expires within two weeks.
              runbook: docs/runbooks.md#chandlercertificateexpiring

  - name: A ClusterOperator without the condition is unavailable too
    interval: 1m
    input_series:
      - series: 'chandler_cluster_operator_condition{job="chandler-status", name="a", condition="Available", status="False"}'
        values: 1x70
      - series: 'chandler_cluster_operator_condition{job="chandler-status", name="b", condition="Available", status="Unknown"}'
        values: 1x70
      - series: 'chandler_cluster_operator_condition{job="chandler-status", name="c", condition="Available", status="True"}'
        values: 1x70
      - series: 'chandler_cluster_operator_condition{job="chandler-status", name="c", condition="Degraded", status="False"}'
        values: 1x70
    alert_rule_test:
      - {alertname: ChandlerClusterOperatorUnavailable, eval_time: 9m}
      - alertname: ChandlerClusterOperatorUnavailable
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical, name: a}
            exp_annotations:
              summary: The ClusterOperator a is not available.
              runbook: docs/runbooks.md#chandlerclusteroperatorunavailable
          - exp_labels: {severity: critical, name: b}
            exp_annotations:
              summary: The ClusterOperator b is not available.
              runbook: docs/runbooks.md#chandlerclusteroperatorunavailable

  - name: A reporter's own condition does not count
    interval: 1m
    input_series:
      - series: 'chandler_cluster_operator_condition{job="chandler-status", name="a", condition="Degraded", status="True"}'
        values: 1x70
      - series: 'chandler_cluster_operator_condition{job="chandler-status", name="b", condition="Degraded", status="False"}'
        values: 1x70
      - series: 'chandler_cluster_operator_condition{job="chandler-status", name="b", condition="WatcherDegraded", status="True"}'
        values: 1x70
    alert_rule_test:
      - {alertname: ChandlerClusterOperatorDegraded, eval_time: 9m}
      - alertname: ChandlerClusterOperatorDegraded
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, name: a}
            exp_annotations:
              summary: The ClusterOperator a is degraded.
              runbook: docs/runbooks.md#chandlerclusteroperatordegraded

  - name: A blocked cluster upgrade is a notice
    interval: 1m
    input_series:
      - series: 'chandler_cluster_operator_condition{job="chandler-status", name="a", condition="Upgradeable", status="False"}'
        values: 1x70
      - series: 'chandler_cluster_operator_condition{job="chandler-status", name="b", condition="Upgradeable", status="True"}'
        values: 1x70
    alert_rule_test:
      - {alertname: ChandlerClusterUpgradeBlocked, eval_time: 59m}
      - alertname: ChandlerClusterUpgradeBlocked
        eval_time: 61m
        exp_alerts:
          - exp_labels: {severity: info, name: a}
            exp_annotations:
              summary: The ClusterOperator a holds the cluster's upgrade back.
              runbook: docs/runbooks.md#chandlerclusterupgradeblocked

  - name: One replica without the content counts, and a catalog that is turned off does not
    interval: 1m
    input_series:
      - series: 'chandler_catalog_condition{job="chandler-resolver", name="a", condition="Serving", status="False", reason="Unavailable"}'
        values: 1x70
      - series: 'chandler_catalog_condition{job="chandler-resolver", name="c", condition="Serving", status="False", reason="UserSpecifiedUnavailable"}'
        values: 1x70
      - {series: 'chandler_catalog_loaded{job="chandler-resolver", instance="a", name="b"}', values: 1x20}
      - {series: 'chandler_catalog_loaded{job="chandler-resolver", instance="b", name="b"}', values: 0x20}
    alert_rule_test:
      - {alertname: ChandlerCatalogNotServing, eval_time: 14m}
      - alertname: ChandlerCatalogNotServing
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, name: a}
            exp_annotations:
              summary: The catalog a is not served by every replica.
              runbook: docs/runbooks.md#chandlercatalognotserving
          - exp_labels: {severity: warning, name: b}
            exp_annotations:
              summary: The catalog b is not served by every replica.
              runbook: docs/runbooks.md#chandlercatalognotserving

  - name: Only a catalog with content can be stale
    interval: 1m
    input_series:
      - series: 'chandler_catalog_condition{job="chandler-resolver", name="a", condition="Progressing", status="True", reason="Retrying"}'
        values: 1x70
      - series: 'chandler_catalog_condition{job="chandler-resolver", name="a", condition="Serving", status="True", reason="Available"}'
        values: 1x70
      - series: 'chandler_catalog_condition{job="chandler-resolver", name="b", condition="Progressing", status="True", reason="Retrying"}'
        values: 1x70
      - series: 'chandler_catalog_condition{job="chandler-resolver", name="c", condition="Progressing", status="True", reason="Succeeded"}'
        values: 1x70
      - series: 'chandler_catalog_condition{job="chandler-resolver", name="c", condition="Serving", status="True", reason="Available"}'
        values: 1x70
    alert_rule_test:
      - {alertname: ChandlerCatalogStale, eval_time: 59m}
      - alertname: ChandlerCatalogStale
        eval_time: 61m
        exp_alerts:
          - exp_labels: {severity: warning, name: a}
            exp_annotations:
              summary: The catalog a cannot be refreshed, and serves its last good content.
              runbook: docs/runbooks.md#chandlercatalogstale

  - name: Two replicas give one alert
    interval: 1m
    input_series:
      - {series: 'chandler_pull_secrets_skipped{job="chandler-resolver", instance="a"}', values: 0x19 1x20}
      - {series: 'chandler_pull_secrets_skipped{job="chandler-resolver", instance="b"}', values: 0x19 1x20}
    alert_rule_test:
      - {alertname: ChandlerPullSecretUnusable, eval_time: 19m}
      - alertname: ChandlerPullSecretUnusable
        eval_time: 36m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: A pull Secret cannot be used.
              runbook: docs/runbooks.md#chandlerpullsecretunusable

  - name: A change of reason does not start the wait again, and a held upgrade is no failure
    interval: 1m
    input_series:
      - series: 'chandler_extension_condition{job="chandler-resolver", name="a", condition="Installed", status="False", reason="Absent"}'
        values: 1x10 stale
      - series: 'chandler_extension_condition{job="chandler-resolver", name="a", condition="Installed", status="False", reason="Failed"}'
        values: _x11 1x30
      - series: 'chandler_extension_condition{job="chandler-resolver", name="b", condition="Progressing", status="False", reason="Blocked"}'
        values: 1x70
      - series: 'chandler_extension_condition{job="chandler-resolver", name="c", condition="Progressing", status="True", reason="RollingOut"}'
        values: 1x70
      - series: 'chandler_extension_condition{job="chandler-resolver", name="d", condition="Progressing", status="True", reason="Retrying"}'
        values: 1x70
      - series: 'chandler_extension_condition{job="chandler-resolver", name="d", condition="Installed", status="True", reason="Succeeded"}'
        values: 1x70
      - series: 'chandler_extension_condition{job="chandler-resolver", name="e", condition="Progressing", status="True", reason="Succeeded"}'
        values: 1x70
    alert_rule_test:
      - {alertname: ChandlerExtensionFailing, eval_time: 29m}
      - alertname: ChandlerExtensionFailing
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning, name: a}
            exp_annotations:
              summary: The extension a does not reach its spec.
              runbook: docs/runbooks.md#chandlerextensionfailing
          - exp_labels: {severity: warning, name: b}
            exp_annotations:
              summary: The extension b does not reach its spec.
              runbook: docs/runbooks.md#chandlerextensionfailing
          - exp_labels: {severity: warning, name: c}
            exp_annotations:
              summary: The extension c does not reach its spec.
              runbook: docs/runbooks.md#chandlerextensionfailing

  - name: A first install is not yet expected to be ready
    interval: 1m
    input_series:
      - series: 'chandler_extension_condition{job="chandler-resolver", name="a", condition="Available", status="False", reason="ProbeFailure"}'
        values: 1x70
      - series: 'chandler_extension_condition{job="chandler-resolver", name="a", condition="Installed", status="True", reason="Succeeded"}'
        values: 1x70
      - series: 'chandler_extension_condition{job="chandler-resolver", name="b", condition="Available", status="False", reason="ProbeFailure"}'
        values: 1x70
      - series: 'chandler_extension_condition{job="chandler-resolver", name="b", condition="Installed", status="False", reason="Absent"}'
        values: 1x70
    alert_rule_test:
      - {alertname: ChandlerExtensionUnavailable, eval_time: 14m}
      - alertname: ChandlerExtensionUnavailable
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, name: a}
            exp_annotations:
              summary: The installed extension a is not ready.
              runbook: docs/runbooks.md#chandlerextensionunavailable

  - name: A held upgrade is a notice
    interval: 1m
    input_series:
      - series: 'chandler_extension_condition{job="chandler-resolver", name="a", condition="Progressing", status="True", reason="Retrying"}'
        values: 1x70
      - series: 'chandler_extension_condition{job="chandler-resolver", name="a", condition="Installed", status="True", reason="Succeeded"}'
        values: 1x70
      - series: 'chandler_extension_condition{job="chandler-resolver", name="b", condition="Progressing", status="True", reason="Retrying"}'
        values: 1x70
      - series: 'chandler_extension_condition{job="chandler-resolver", name="b", condition="Installed", status="False", reason="Failed"}'
        values: 1x70
    alert_rule_test:
      - {alertname: ChandlerExtensionHeld, eval_time: 59m}
      - alertname: ChandlerExtensionHeld
        eval_time: 61m
        exp_alerts:
          - exp_labels: {severity: info, name: a}
            exp_annotations:
              summary: A change to the installed extension a is held up.
              runbook: docs/runbooks.md#chandlerextensionheld

  - name: A deprecation is one notice, however many replicas report it
    interval: 1m
    input_series:
      - {series: 'chandler_extension_deprecated{job="chandler-resolver", instance="a", name="a"}', values: 1x20}
      - {series: 'chandler_extension_deprecated{job="chandler-resolver", instance="b", name="a"}', values: 1x20}
      - {series: 'chandler_extension_deprecated{job="chandler-resolver", instance="a", name="b"}', values: 0x20}
      - {series: 'chandler_extension_deprecated{job="chandler-resolver", instance="b", name="b"}', values: 0x20}
    alert_rule_test:
      - {alertname: ChandlerExtensionDeprecated, eval_time: 14m}
      - alertname: ChandlerExtensionDeprecated
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: info, name: a}
            exp_annotations:
              summary: The extension a uses something deprecated.
              runbook: docs/runbooks.md#chandlerextensiondeprecated

  - name: A waiting approval is a notice, and a pinned version is not even that
    interval: 1m
    input_series:
      - series: 'chandler_extension_upgrade_available{job="chandler-resolver", instance="a", name="a", reason="AwaitingApproval", version="1.1.0"}'
        values: 1x20
      - series: 'chandler_extension_upgrade_available{job="chandler-resolver", instance="b", name="a", reason="AwaitingApproval", version="1.1.0"}'
        values: 1x20
      - series: 'chandler_extension_upgrade_available{job="chandler-resolver", name="b", reason="OutsideRange", version="2.0.0"}'
        values: 1x20
    alert_rule_test:
      - {alertname: ChandlerUpgradeAwaitingApproval, eval_time: 14m}
      - alertname: ChandlerUpgradeAwaitingApproval
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: info, name: a, version: 1.1.0}
            exp_annotations:
              summary: Version 1.1.0 of the extension a waits for approval.
              runbook: docs/runbooks.md#chandlerupgradeawaitingapproval
