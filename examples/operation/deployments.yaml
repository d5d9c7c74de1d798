# What the cluster has.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: blog
  namespace: team-a
  labels: {environment: production}
spec:
  replicas: 3
  selector:
    matchLabels: {app: blog}
  template:
    metadata:
      labels: {app: blog}
    spec:
      containers:
      - {name: app, image: "registry.example.org/blog:2.0"}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: blog-next
  namespace: team-a
  labels: {environment: preview}
spec:
  replicas: 1
  selector:
    matchLabels: {app: blog-next}
  template:
    metadata:
      labels: {app: blog-next}
    spec:
      containers:
      - {name: app, image: "registry.example.org/blog:2.1"}
