apiVersion: v2
name: cropsteer
description: Serves crop-management policies over gRPC, and scores new ones on a schedule
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
