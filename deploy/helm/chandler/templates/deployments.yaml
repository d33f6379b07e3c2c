{{- $image := required "set image.repository to where you pushed Chandler's image" .Values.image.repository }}
{{- if .Values.image.digest }}
{{- $image = printf "%s@%s" $image .Values.image.digest }}
{{- else }}
{{- $image = printf "%s:%s" $image (.Values.image.tag | default .Chart.AppVersion) }}
{{- end }}
{{- range $name, $ports := include "chandler.ports" . | fromYaml }}
{{- $own := get $.Values $name }}
{{- $volumes := include "chandler.volumes" (list $ $name) | fromYaml }}
{{- $annotations := deepCopy $.Values.podAnnotations }}
{{- if eq $name "status" }}
{{- /* It reads them only at start. */}}
{{- $_ := set $annotations "chandler.dev/cluster-operators-hash" (toJson $.Values.clusterOperators | sha256sum) }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "chandler.metadata" (list $ (print "chandler-" $name) $name) | nindent 2 }}
spec:
  replicas: {{ $own.replicas }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      {{- include "chandler.selector" $name | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "chandler.selector" $name | fromYaml) $.Values.podLabels | toYaml | nindent 8 }}
      {{- with $annotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: chandler-{{ $name }}
      automountServiceAccountToken: true
      enableServiceLinks: false
      # The image names the user, so that OpenShift may choose another.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      {{- with $.Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $field, $value := pick $.Values "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{ $field }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "chandler.selector" $name | nindent 14 }}
        {{- end }}
      containers:
        - name: {{ $name }}
          image: {{ quote $image }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          command: [/usr/bin/chandler-{{ $name }}]
          args:
            {{- include "chandler.arguments" (list $ $name) | nindent 12 }}
          env:
            {{- include "chandler.environment" (list $ $name) | nindent 12 }}
          ports:
            {{- range $port, $number := $ports }}
            - {name: {{ $port }}, containerPort: {{ $number }}}
            {{- end }}
          readinessProbe:
            httpGet: {scheme: HTTPS, port: metrics, path: /readyz}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {scheme: HTTPS, port: metrics, path: /healthz}
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{ toJson $own.resources }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            {{- range $path, $volume := $volumes }}
            - {name: {{ $volume.name }}, mountPath: {{ $path }}, readOnly: {{ hasKey $volume "projected" }}}
            {{- end }}
      volumes:
        {{- range $volumes }}
        - {{ toJson . }}
        {{- end }}
{{- if gt (int $own.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "chandler.metadata" (list $ (print "chandler-" $name) $name) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "chandler.selector" $name | nindent 6 }}
{{- end }}
{{- end }}
