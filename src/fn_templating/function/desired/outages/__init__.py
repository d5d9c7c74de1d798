"""The rule for outages: what hangs on an unsettled source is held as it is, and everything else applies.

Say `db` stops being ready, and the template has `replicas: {{ 3 if resources.db is ready else 0 }}`.

1. `sources` finds that the rendering read something unsettled, so the template is traced.
2. The trace says that `spec.replicas` of one document is a choice, because of `db`.
3. `weighing` confirms that cause, and drops any that turn out to be settled. The result is the `Holds`.
4. `fields` puts the live 3 in place of the 0, and `keeping` does the same for whole documents that are hidden.
"""
