# Drivers run as this account. So do executors, which get no token for it.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: hibana
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: hibana-driver
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, watch, delete]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  # Only events say why a volume cannot be mounted. Jobs run without this rule too.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  # Only an executor's log says why it crashed. Jobs run without this rule too.
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: hibana-driver
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: hibana-driver}
subjects:
  - {kind: ServiceAccount, name: hibana}
---
# For the people and the pipelines that run "hibana submit" or "hibana shell".
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: hibana-submitter
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, watch, delete]
  # A driver outside the cluster has no pod to own its Secret, so it deletes that itself.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  # Cluster mode sends the program to the driver's pod as "kubectl cp" would, and follows its output.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [create, get]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: hibana-submitter
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: hibana-submitter}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: hibana-submitters}
