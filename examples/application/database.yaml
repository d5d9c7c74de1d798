# The Database that the XR names, as the cluster would have it.
apiVersion: platform.example.org/v1alpha1
kind: Database
metadata:
  name: orders
  namespace: team-a
spec:
  region: eu-north-1
status:
  address: orders.example.org
