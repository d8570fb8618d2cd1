# Only Hibana's pods may connect to Hibana's pods, and only on its two ports. A driver's pod that you write yourself
# needs the label below.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: hibana
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/part-of: hibana}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/part-of: hibana}
      ports:
        - port: 7078 # executors to the driver
        - port: 7079 # the program from the driver, and data between executors
