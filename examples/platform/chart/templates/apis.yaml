{{- /* Helm does not render what .Files.Get returns, so the templates' own braces need no escaping. */}}
{{- range $path, $_ := .Files.Glob "built/**.yaml" }}
---
{{ $.Files.Get $path }}
{{- else }}
{{- fail "there is nothing to install: run fn-templating build -o chart/built" }}
{{- end }}
