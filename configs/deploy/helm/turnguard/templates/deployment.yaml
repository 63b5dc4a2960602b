{{- $config := include "turnguard.config" . | fromYaml -}}
{{- $scheme := include "turnguard.adminScheme" . | upper -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "turnguard.metadata" . | nindent 2 }}
spec:
  replicas: {{ int .Values.replicas }}
  selector:
    matchLabels: {{- include "turnguard.labels" . | nindent 6 }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {{- include "turnguard.labels" . | nindent 8 }}
      annotations:
        # A change to what turnguard reads only at its start restarts the pods.
        checksum/startup: {{ pick $config "session" "limits" "tls" "admin" | toJson | sha256sum | quote }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      # The preStop sleep, the drain, and time to write the last events.
      terminationGracePeriodSeconds: {{ add (int .Values.drainSeconds) 15 }}
      {{- with .Values.serviceAccount.name }}
      serviceAccountName: {{ quote . }}
      {{- end }}
      automountServiceAccountToken: false
      # A Service called turnguard would otherwise fill the environment with TURNGUARD_ variables.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: turnguard
          image: {{ required "image: name the image that you built from the Dockerfile" .Values.image | quote }}
          args: [serve, --config, /etc/turnguard/turnguard.yaml]
          ports:
            - {name: traffic, containerPort: 8787}
            - {name: admin, containerPort: 8788}
          env:
            {{- with .Values.redis.urlSecret }}
            - name: REDIS_URL
              valueFrom: {secretKeyRef: {name: {{ quote . }}, key: url}}
            {{- end }}
            {{- with .Values.adminTokenSecret }}
            - name: TURNGUARD_ADMIN_TOKEN
              valueFrom: {secretKeyRef: {name: {{ quote . }}, key: token}}
            {{- end }}
            {{- if .Values.encryption.secret }}
            {{- range $i, $key := .Values.encryption.keys }}
            - name: SESSION_KEY_{{ $i }}
              valueFrom: {secretKeyRef: {name: {{ quote $.Values.encryption.secret }}, key: {{ quote $key }}}}
            {{- end }}
            {{- end }}
            {{- with .Values.env }}{{ toYaml . | nindent 12 }}{{ end }}
          readinessProbe:
            httpGet: {path: /readyz, port: admin, scheme: {{ $scheme }}}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: admin, scheme: {{ $scheme }}}
            timeoutSeconds: 5
          lifecycle:
            # Until no new connection is sent here.
            preStop: {sleep: {seconds: 5}}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/turnguard, readOnly: true}
            {{- if .Values.redis.caSecret }}
            - {name: redis-ca, mountPath: /etc/redis-ca, readOnly: true}
            {{- end }}
            {{- if .Values.redis.certSecret }}
            - {name: redis-cert, mountPath: /etc/redis-cert, readOnly: true}
            {{- end }}
            {{- with .Values.volumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - name: config
          configMap: {name: {{ include "turnguard.name" . }}}
        {{- with .Values.redis.caSecret }}
        - name: redis-ca
          secret: {secretName: {{ quote . }}}
        {{- end }}
        {{- with .Values.redis.certSecret }}
        - name: redis-cert
          secret: {secretName: {{ quote . }}}
        {{- end }}
        {{- with .Values.volumes }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $key }}
      {{ $key }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
