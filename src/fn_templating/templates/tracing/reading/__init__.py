"""Reading the sketch of a rendering, to find the fields and documents that each uncertainty reaches.

Each document is read line by line, which gives every mark its path. Say that `db` is unsettled:

    spec:
      host: {{ resources.db.status.host }}
      {% if resources.db is ready %}
      backup: daily
      {% endif %}

`printed` finds that an uncertain value lands at spec.host. `skipped` reads the text of the branch as if it had
been printed in its place, and finds spec.backup. `repeats` follows both through aliases and repeated keys, and
`identity` says which resource a document may be. They all add to one `MarkedDocument`, and `documents` runs them.
"""
