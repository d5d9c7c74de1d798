"""Only the gap that Go printed for a missing value gives way to a choice. The text around it is held."""

import pytest

from tests.function.desired.outages.kit import GO_NET, NET, assert_unharmed, in_go, in_jinja
from tests.function.desired.outages.test_spellings import spec_after
from tests.harness import unready

CHOICE = f'{{{{ {GO_NET}.id | default "local" }}}}'


@pytest.mark.parametrize("host", [CHOICE, f"{{{{ {GO_NET}.id }}}}"])
@pytest.mark.parametrize("form", ["|\n    owner=OWNER\n    host=HOST", "OWNER/HOST", "[OWNER/HOST]"])
def test_text_with_a_gap_keeps_its_other_values(form, host):
    text = form.replace("OWNER", "{{ $.observed.composite.resource.spec.owner }}").replace("HOST", host)
    assert_unharmed(in_go(f"spec:\n  it: {text}"), "fields gone")


def test_a_script_that_mentions_nil_is_held():
    script = f'|\n    [ "$o" = "<nil>" ] && exit\n    connect {{{{ {NET}.id | default("local") }}}}'
    assert_unharmed(in_jinja(f"spec:\n  it: {script}"), "fields gone")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("<no value>", "https://local/api"),
        ("https://<no value>/api", "https://local/api"),
        ("https://%!s(<nil>)/api", "https://local/api"),
        ("https://<no value>/v2", "https://<no value>/v2"),
    ],
)
def test_a_choice_fills_a_gap_and_changes_nothing_else(before, after):
    assert spec_after(f"  it: https://{CHOICE}/api", unready(), {"it": before}, in_go=True)["it"] == after
    assert spec_after(f"  it:\n  - https://{CHOICE}/api", unready(), {"it": [before]}, in_go=True)["it"] == [
        after
    ]
