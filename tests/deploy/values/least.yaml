registry:
  volume: {existingClaim: policies}
server: {replicas: 1}
evaluator: {enabled: false}
console: {enabled: false}
networkPolicy: {enabled: false}
monitoring: {serviceMonitor: true}
podSecurityContext: {runAsUser: null, runAsGroup: null, fsGroup: null}
