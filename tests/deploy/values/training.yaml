registry:
  volume: {accessMode: ReadWriteMany, storageClass: shared, size: 1Gi}
training: {enabled: true, algorithm: td3, scenario: farm.toml, filesConfigMap: farm, args: [--seed, 3]}
sweep: {enabled: true, scheduler: "tcp://dask.dask:8786"}
console: {image: trainer}
nodeSelector: {kubernetes.io/arch: amd64}
tolerations: [{key: farm, operator: Exists}]
