image: example/turnguard:1
replicas: 3
config:
  session: {ttl: 24h}
  limits: {buffered: 134217728, facts: 2000000}
  routes: [{upstream: "http://127.0.0.1:9"}]
  policies:
    default: {gate: {mode: shadow}}
redis: {urlSecret: redis, caSecret: ca, certSecret: client}
encryption: {secret: keys, keys: [new, old]}
adminTokenSecret: admin
drainSeconds: 60
serviceMonitor: {enabled: true, labels: {release: prometheus}}
nodeSelector: {pool: proxies}
serviceAccount: {name: bedrock}
