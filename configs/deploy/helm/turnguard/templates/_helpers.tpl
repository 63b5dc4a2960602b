{{- define "turnguard.name" -}}
{{- $name := contains "turnguard" .Release.Name | ternary .Release.Name (print .Release.Name "-turnguard") -}}
{{- $name | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{- define "turnguard.labels" -}}
app.kubernetes.io/name: turnguard
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "turnguard.metadata" -}}
name: {{ include "turnguard.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "turnguard.labels" . | nindent 2 }}
{{- end -}}

{{- define "turnguard.adminScheme" -}}
{{- if dig "admin" "tls" "cert" "" .Values.config }}https{{ else }}http{{ end -}}
{{- end -}}

{{/* The config file. Secrets reach it as variables, so that none lies in the ConfigMap. */}}
{{- define "turnguard.config" -}}
{{- $session := dict -}}
{{- if .Values.redis.urlSecret }}{{ $_ := set $session "redis" "${REDIS_URL}" }}
{{- else if .Values.redis.url }}{{ $_ := set $session "redis" .Values.redis.url }}
{{- end -}}
{{- if .Values.redis.caSecret }}{{ $_ := set $session "ca_file" "/etc/redis-ca/ca.crt" }}{{ end -}}
{{- if .Values.redis.certSecret -}}
  {{- $_ := set $session "cert_file" "/etc/redis-cert/tls.crt" -}}
  {{- $_ := set $session "key_file" "/etc/redis-cert/tls.key" -}}
{{- end -}}
{{- if .Values.encryption.secret -}}
  {{- $keys := list -}}
  {{- range $i, $_ := .Values.encryption.keys }}{{ $keys = append $keys (printf "${SESSION_KEY_%d}" $i) }}{{ end -}}
  {{- if not $keys }}{{ fail "encryption.keys: name at least one entry of the Secret" }}{{ end -}}
  {{- $_ := set $session "keys" $keys -}}
{{- end -}}
{{- $own := dict "listen" ":8787" "admin" (dict "listen" ":8788") "session" $session -}}
{{- $_ := set $own "drain" (printf "%ds" (int .Values.drainSeconds)) -}}
{{- $config := mergeOverwrite (deepCopy .Values.config) $own -}}
{{- if not $config.routes }}{{ fail "config.routes: give at least one, such as {upstream: https://api.openai.com}" }}{{ end -}}
{{- if and (gt (int .Values.replicas) 1) (not $config.session.redis) -}}
  {{- fail "replicas: more than one needs redis.url or redis.urlSecret, or held answers are lost between them" -}}
{{- end -}}
{{- if and .Values.policies $config.policies }}{{ fail "policies: set this or config.policies, not both" }}{{ end -}}
{{- if .Values.policies }}{{ $_ := unset $config "policies" }}{{ end -}}
{{- /* Helm reads values as YAML 1.1, in which off, NO and y are booleans. Only a mode's can be put back. */ -}}
{{- $text := regexReplaceAll `(?m)^( *(?:- )?mode): false$` (toYaml $config) `${1}: "off"` -}}
{{- with regexFind `(?m)^ *(?:-|\w*equals:) (?:true|false)$` $text -}}
  {{- fail (printf "config: %q may have been written as yes, no, on or off; put the value in quotes, or use the chart's policies" (trim .)) -}}
{{- end -}}
{{- $text -}}
{{- with .Values.policies -}}
  {{- if not (kindIs "string" .) }}{{ fail "policies: expected text; write `policies: |`, or use --set-file" }}{{ end }}
policies: {{- trimPrefix "\ufeff" . | replace "\r\n" "\n" | nindent 2 }}
{{- end -}}
{{- end -}}
