"""Converts a step of function-go-templating.

`step` reads the step's input, and `template` converts each template in it. `statements` walks the template's
syntax tree. For each action, `pipelines` works out the value as a Jinja expression, and `printing` decides how to
put that value into the YAML. `documents` and `lookups` then make the changes that need a whole document in view.
"""
