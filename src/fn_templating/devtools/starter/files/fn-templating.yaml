# yaml-language-server: $schema=.schemas/project.json
# Commands that run in this folder, or below it, take their defaults from here.
compositions: [apis] # XRDs are found here too.
templateRoots: [templates]
scenarios: [tests]
# crds: [crds]                   # To check composed resources against your providers' CRDs.
# requiredResources: [fixtures]  # Objects that templates look up, such as EnvironmentConfigs.
