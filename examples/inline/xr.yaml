apiVersion: platform.example.org/v1alpha1
kind: Storage
metadata:
  name: reports
  namespace: team-a
spec:
  region: eu-north-1
  versioned: true
  tags:
    cost-centre: "0042"
    public: "no"
