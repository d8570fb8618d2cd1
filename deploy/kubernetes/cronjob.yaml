# Runs a job every night. The CronJob's pod is the driver, and owns the executors, which use the same image.
# The image is the stock one with the job added; see docs/kubernetes.md.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: report
spec:
  schedule: "30 2 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      ttlSecondsAfterFinished: 86400
      template:
        metadata:
          labels: {app.kubernetes.io/part-of: hibana}
        spec:
          serviceAccountName: hibana
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: driver
              image: localhost/report:latest
              imagePullPolicy: IfNotPresent
              command: [hibana, submit, --master, k8s, --num-executors, "2", --driver-memory, 1g]
              args: [report, "s3://data/in", "s3://data/out"]
              resources:
                requests: {cpu: 500m, memory: 1408Mi}
                limits: {memory: 1408Mi}
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
