# yaml-language-server: $schema=../../schemas/project.json
compositions: [apis]
templateRoots: [templates]
requiredResources: [environment]
scenarios: [tests]
