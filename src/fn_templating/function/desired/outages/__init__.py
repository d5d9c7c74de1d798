"""The rule for outages: what depends on an unsettled source stays as it is, and everything else applies.

Say `db` stops being ready, just as the XR is edited to a new image. The template has:

    spec:
      image: {{ xr.spec.image }}
      replicas: {{ 3 if resources.db is ready else 0 }}

    rendered  {image: v2, replicas: 0}
    live      {image: v1, replicas: 3}
    sent      {image: v2, replicas: 3}

1. `sources` finds that the template reads something unsettled, so it is traced (see templates.tracing).
2. The trace says that `spec.replicas` of this document is a choice, and that `db` is the cause.
3. `weighing` confirms that `db` is unsettled, and drops any cause that is not. The result is the `Holds`.
4. `keeping` applies those. It has `fields` put the live 3 in place of the 0, and it keeps each live resource that
   `hidden` says a skipped document could be.

`overlays` and `later_steps` extend this to pipelines, where one step patches or reads what another gives.
"""
