# The image that you built from the Dockerfile and pushed, with its tag.
image: ""
imagePullSecrets: []

# More than one needs Redis.
replicas: 1

# turnguard's config file, which needs at least one route. The chart sets `drain`, the two listeners,
# and what the values below name. Pods pick up a changed policy without a restart.
config: {}
#  routes:
#    - upstream: https://api.openai.com

# What stands under `policies` in the config file, as text. It reaches turnguard as you wrote it, whereas
# under `config` Helm would read NO as false and 010 as 8. Or use --set-file policies=policies.yaml.
policies: ""
# policies: |
#   default:
#     gate: {mode: enforce}

redis:
  # A URL that holds no password,
  url: ""
  # or a Secret that has the URL under `url`. With neither, state is in the pod's memory.
  urlSecret: ""
  # A Secret with `ca.crt`, if a private CA signs Redis's certificate.
  caSecret: ""
  # A Secret with `tls.crt` and `tls.key`, if Redis demands a client certificate.
  certSecret: ""

encryption:
  # A Secret of keys from `openssl rand -base64 32`.
  secret: ""
  # The entries of that Secret to use. The first encrypts, and all decrypt.
  keys: [key1]

# A Secret with the admin token under `token`. Without one the page is closed; probes and metrics are not.
adminTokenSecret: ""

# An existing service account, such as one with the AWS role of a signing route.
serviceAccount:
  name: ""

# How long open streams may take to finish when a pod stops.
drainSeconds: 120

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# Needs the Prometheus Operator.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s
  # For an admin listener with TLS.
  tlsConfig: {}

# With a memory limit, set config.limits.buffered well below it.
resources:
  requests: {cpu: 100m, memory: 128Mi}

# For ${VARIABLES} and files that the config names.
env: []
volumes: []
volumeMounts: []

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
