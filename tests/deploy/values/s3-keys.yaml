image: {prefix: "images.example:5000/farm/cropsteer", tag: "7", pullSecrets: [pull]}
registry:
  s3:
    url: s3://policies/cropsteer
    region: eu-west-1
    endpoint: http://minio.storage:9000
    readerSecret: s3-read
    writerSecret: s3-write
token: {existingSecret: tokens}
tls:
  existingSecret: certificate
  test: {caKey: "", serverName: advice.example}
server:
  env: {CROPSTEER_DEFAULT_POLICY: "builtin:field", CROPSTEER_MAX_CONNECTION_SECONDS: 1000000}
  service: {type: LoadBalancer, port: 443}
  autoscaling: {enabled: true}
pushgateway: {url: "https://push.example"}
networkPolicy: {clients: [], scrapers: []}
