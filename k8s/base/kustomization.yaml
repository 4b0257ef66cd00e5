apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: demeflow
resources:
  - namespace.yaml
  - ../../deploy/nats
  - nats.yaml
  - roles.yaml
  - budgets.yaml
  - network.yaml
configMapGenerator:
  - name: demeflow
    literals:
      - DEMEFLOW_SERVER=nats://nats:4222
      - DEMEFLOW_METRICS=0.0.0.0:9464
      - DEMEFLOW_LOG_FORMAT=json
      - DEMEFLOW_DRAIN=20s
      - DEMEFLOW_STORE_LIMIT=45GB # NATS's STORE_LIMIT
patches:
  - path: role-pod.yaml
    target: {kind: Deployment}
