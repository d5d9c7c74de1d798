"""Pieces of templates, and an outage to put them through."""

from fn_templating.function.source.facts import PIPELINE_KEY
from tests.function.admission.kit import revision_of
from tests.harness import doc, go, go_doc, meta_doc
from tools.fuzz_outages.checks import losses
from tools.fuzz_outages.cluster import Cluster, Outage, with_ready_sources

SOURCES = doc("net", kind="Source") + doc("db", kind="Source")
GO_SOURCES = go_doc("net", kind="Source") + go_doc("db", kind="Source")
NET = "resources.net.status.at"
GO_NET = "$.observed.resources.net.resource.status.at"
UP = "resources.net is ready"
GO_UP = 'eq (getResourceCondition "Ready" $.observed.resources.net).Status "True"'
NO_ERROR = f"not {NET}.error"


def when(test, text):
    return f"{{% if {test} %}}\n{text}{{% endif %}}\n"


def each(items, text):
    return f"{{% for it in {items} %}}\n{text}{{% endfor %}}\n"


def go_when(test, text):
    return f"{{{{ if {test} }}}}\n{text}{{{{ end }}}}\n"


def base(spec):
    return SOURCES + doc("a", f"spec: {spec}")


def patch(spec):
    return doc("a", f"spec: {spec}", merge="Patch")


def context(data):
    return meta_doc("Context", f"data: {data}")


def details(data):
    return meta_doc("ConnectionDetails", f"metadata: {{namespace: shop}}\ndata: {data}")


def in_jinja(body, above="", below=""):
    """The one step of a pipeline whose resource `a` has this body."""
    return [f"{above}\n{SOURCES}{doc('a', body)}{below}"]


def in_go(body, above="", below=""):
    return [go(f"{above}\n{GO_SOURCES}{go_doc('a', body)}{below}")]


def with_known_pipeline(first, second=None):
    """One or two steps of ours, whose requests say which steps the pipeline has."""
    later = {"ours": second} if second else {}

    def answer(request):
        request["extraResources"] = {PIPELINE_KEY: {"items": [{"resource": revision_of(first, **later)}]}}

    return [answer, first, *later.values()]


def assert_unharmed(steps, outage, source="net", *, is_legacy=True):
    """From a new XR to a settled one, through an outage of the source, and back."""
    assert Cluster(steps).settle() is None
    healthy = with_ready_sources(steps)
    healthy.spec |= {} if is_legacy else {"crossplane": {}}
    assert healthy.settle() is None
    cluster = healthy.copy()
    for cluster.outage in [Outage(source, outage)] * 3 + [None] * 3:
        assert cluster.reconcile() is None
        assert [*losses(healthy.applied, cluster.applied), *losses(healthy.details, cluster.details)] == []
        assert cluster.applied["a"].get("spec") == healthy.applied["a"].get("spec")
    assert (cluster.settle(), cluster.state) == (None, healthy.state)
