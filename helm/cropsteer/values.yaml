image:
  # The Dockerfile's targets are pulled as PREFIX-server, PREFIX-evaluator and PREFIX-trainer.
  prefix: cropsteer
  # By default, the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

# Where policies are kept: on S3 if s3.url is set, and else on a volume that uninstalling keeps.
registry:
  volume:
    # ReadWriteOnce holds every pod that uses the volume on one node. To spread the servers over
    # nodes, use ReadWriteMany or S3. With existingClaim, state that claim's mode here.
    accessMode: ReadWriteOnce
    size: 5Gi
    # By default, the cluster's. The file system has to support hard links.
    storageClass: ""
    existingClaim: ""
  s3:
    # Such as s3://bucket/cropsteer.
    url: ""
    region: ""
    # For a store other than Amazon's. It has to support conditional writes.
    endpoint: ""
    # Secrets with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY: one for the server, which only
    # reads, and one for everything else. For workload identity, see serviceAccounts instead.
    readerSecret: ""
    writerSecret: ""

# Annotations that bind a cloud identity, such as eks.amazonaws.com/role-arn.
serviceAccounts:
  reader:
    annotations: {}
  writer:
    annotations: {}

token:
  # A Secret whose key `token` holds bearer tokens, one a line. Without it, Helm makes one, once.
  # Set it where the chart is rendered with no cluster to ask (helm template, Argo CD).
  existingSecret: ""

# TLS is on if existingSecret or certManager.issuerRef is set.
tls:
  # A Secret of type kubernetes.io/tls.
  existingSecret: ""
  certManager:
    # Such as {kind: ClusterIssuer, name: internal}.
    issuerRef: {}
    # By default, the names of both Services.
    dnsNames: []
  # What `helm test` trusts.
  test:
    # The Secret's key for the authority. Empty for a public one.
    caKey: ca.crt
    # A name in the certificate, if the Service's is not.
    serverName: ""

server:
  replicas: 2
  # A server uses one core.
  resources:
    requests: {cpu: 250m, memory: 192Mi}
    limits: {memory: 512Mi}
  # Any option of `cropsteer serve`, such as CROPSTEER_DEFAULT_POLICY: builtin:chamber.
  env: {}
  podAnnotations: {}
  service:
    type: ClusterIP
    port: 50051
    annotations: {}
  # Needs the metrics server. It replaces `replicas`.
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 10
    # The mean use to aim for, of the one core that a server can use.
    targetCpu: 600m
  # The disruption budget. There is none on a ReadWriteOnce volume: its pods have to leave a node
  # together, so a budget would block every drain.
  maxUnavailable: 1

evaluator:
  enabled: true
  # At least hourly, or the alert on stale scores fires.
  schedule: "*/10 * * * *"
  deadlineSeconds: 1800
  episodes: 1000
  # Make a new version the champion if it is surely better. Otherwise promote by hand.
  promote: true
  resources:
    requests: {cpu: 500m, memory: 512Mi}
    limits: {memory: 2Gi}
  # Any variable of `cropsteer evaluate`, such as CROPSTEER_MODE: noisy.
  env: {}

pushgateway:
  # An existing Pushgateway. Without it, the chart runs its own.
  url: ""
  image: prom/pushgateway:v1.11.1
  resources:
    requests: {cpu: 10m, memory: 32Mi}
    limits: {memory: 128Mi}

# An idle pod that can write to the registry, for `kubectl exec`.
console:
  enabled: true
  # server is enough to list, promote and roll back. `cropsteer import` needs trainer.
  image: server
  resources:
    requests: {cpu: 10m, memory: 32Mi}
    limits: {memory: 1Gi}

# A Job that trains a policy and publishes it. It runs anew whenever its settings or image change.
training:
  enabled: false
  algorithm: sac
  # chamber, pcse-v0, field, or the name of a .toml file in filesConfigMap.
  scenario: chamber
  # A ConfigMap with a scenario file and the files that it names.
  filesConfigMap: ""
  # More options of `cropsteer train`, such as [--seed, "3"].
  args: []
  deadlineSeconds: 7200
  resources:
    requests: {cpu: "1", memory: 1Gi}
    limits: {memory: 4Gi}

# A Job that searches for training settings on a Dask cluster, whose workers run the trainer image.
# Its log ends with the best settings.
sweep:
  enabled: false
  # Such as tcp://dask-scheduler.dask:8786.
  scheduler: ""
  # Lists alone make a grid. A range, such as actor_lr=1e-4:1e-2:log, makes the search Bayesian.
  space: ["n_step=4,8,16"]
  algorithm: sac
  scenario: chamber
  filesConfigMap: ""
  # More options of `cropsteer sweep`.
  args: []
  deadlineSeconds: 86400
  resources:
    requests: {cpu: 250m, memory: 1Gi}
    limits: {memory: 2Gi}

# Pods carry prometheus.io/scrape annotations unless serviceMonitor is on.
monitoring:
  # For the ServiceMonitor and the PrometheusRule. The Prometheus Operator ignores those without
  # the labels that it selects, such as release: kube-prometheus-stack.
  labels: {}
  serviceMonitor: false
  prometheusRule: false
  # A ConfigMap for Grafana's sidecar.
  dashboard: false
  dashboardLabels:
    grafana_dashboard: "1"

networkPolicy:
  enabled: true
  # Who may call the server, as NetworkPolicy peers. By default, pods in this namespace.
  clients:
    - podSelector: {}
  # Who may read metrics, and so also reach the Pushgateway. By default, any Prometheus pod.
  scrapers:
    - namespaceSelector: {}
      podSelector:
        matchExpressions:
          - {key: app.kubernetes.io/name, operator: In, values: [prometheus, prometheus-agent]}
  # More egress rules for pods that use the registry, such as one for a node's identity agent.
  extraEgress: []

# For every pod. Set the three ids to null where the cluster assigns them, as OpenShift does.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
nodeSelector: {}
tolerations: []
