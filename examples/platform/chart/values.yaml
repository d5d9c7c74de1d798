# The data of the EnvironmentConfig. Give accountId too.
environment:
  region: eu-north-1
  providerConfig: default
  tags: {}
