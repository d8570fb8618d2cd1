# What a namespace needs to run jobs: kubectl apply -n NAMESPACE -k deploy/kubernetes
# cronjob.yaml and history.yaml are examples to edit and apply by themselves.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - rbac.yaml
  - networkpolicy.yaml
