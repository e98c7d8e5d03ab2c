registry:
  s3: {url: "s3://policies"}
serviceAccounts:
  reader:
    annotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/read"}
  writer:
    annotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/write"}
tls:
  certManager:
    issuerRef: {kind: ClusterIssuer, name: internal}
monitoring:
  labels: {release: prometheus}
  serviceMonitor: true
  prometheusRule: true
  dashboard: true
networkPolicy:
  extraEgress: [{ports: [{port: 3128}]}]
