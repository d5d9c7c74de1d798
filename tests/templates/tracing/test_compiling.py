"""A library is compiled when it is first used, so a call can be stopped half way through it."""

from unittest import mock

import pytest

from fn_templating.templates.outline import changes
from fn_templating.watchdog import Interrupted
from tests.function.desired.outages.kit import NET, SOURCES, assert_unharmed
from tests.harness import doc, jinja, run, unready


@pytest.mark.parametrize("error", [Interrupted, RecursionError])
def test_a_library_that_was_left_half_compiled_holds_as_much_afterwards(error):
    library = (
        f"{{# {error.__name__} #}}"
        "{% macro add(ids) %}{% do ids.append(1) %}{% endmacro %}"
        "{% set ids = [] %}"
        f"{{% if {NET}.up %}}{{{{ add(ids) }}}}{{% endif %}}\n"
    )
    files = {"main": SOURCES + '{% include "_a" %}', "_a": library + doc("a", "spec: {ids: {{ ids }} }")}
    step = jinja(inline={"files": files})
    with mock.patch.object(changes._Walk, "_mutate", side_effect=error) as stopped:
        run(step, observed={"net": unready()})
    assert stopped.called
    assert_unharmed([step], "failed")
