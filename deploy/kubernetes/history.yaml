# The history server, for the jobs that have spark.eventLog.dir=s3://data/events. It needs a token:
#   kubectl create secret generic hibana-history --from-literal token="$(openssl rand -hex 16)"
#   kubectl port-forward service/hibana-history 18080
# Its log has the address to open.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hibana-history
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: hibana-history}
  template:
    metadata:
      labels: {app.kubernetes.io/name: hibana-history}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: history
          image: localhost/hibana:latest
          imagePullPolicy: IfNotPresent
          args: [history, --host, 0.0.0.0, "s3://data/events"]
          env:
            - name: TOKEN
              valueFrom:
                secretKeyRef: {name: hibana-history, key: token}
            - name: HIBANA_CONF
              value: '{"hibana.ui.token": "$(TOKEN)", "hibana.ui.allowedHosts": "hibana-history"}'
          ports:
            - {name: http, containerPort: 18080}
          readinessProbe:
            tcpSocket: {port: http}
            periodSeconds: 2
          resources:
            requests: {cpu: 100m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: hibana-history
spec:
  selector: {app.kubernetes.io/name: hibana-history}
  ports:
    - {name: http, port: 18080}
