"""Working out what new Compositions would do to the XRs that exist.

Live objects come from a `Source`, which is a cluster (`api`) or files (`dump`). `roots` finds the XRs that the
change reaches, and `family` reads all that each has composed. `forecast` then reconciles that XR in the simulator,
and compares the outcome with the live objects.

For example, a live XR has the resources `db` and `cache`, and the new template gives `db` with a larger size and
nothing else. The first pass deletes `cache` and changes `db`, and the second pass changes nothing. So the plan has
two findings for that XR: `deleted cache` and `changed db`.
"""
