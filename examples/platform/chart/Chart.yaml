apiVersion: v2
name: platform
description: The Platform, Network and Cluster APIs
version: 0.1.0
