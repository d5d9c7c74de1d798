"""How findings are grouped and printed."""

import json

from tests.devtools.kit import (
    doc,
)
from tests.devtools.plan.kit import app, composed, plan


def test_like_changes_are_grouped_after_the_deletions(tmp_path):
    template = "{% if xr.spec.size < 9 %}\n" + doc("db", "spec: {size: 1, tags: {team: a}}") + "{% endif %}"
    assert plan(tmp_path, template, [*app("a"), *app("b"), *app("c", size=9)]).stdout.splitlines() == [
        "DELETED db (Thing), in 1 XR",
        "    XApp team/c: Thing team/c-db",
        "",
        "changed db (Thing), in 2 XRs",
        '  spec.tags.team added: "a"',
        "    XApp team/a: Thing team/a-db",
        "    XApp team/b: Thing team/b-db",
        "",
        "Plan for 3 XRs: 1 deleted, 2 changed.",
    ]


def test_markdown_fits_a_comment_and_counts_the_rest(tmp_path):
    resources = [composed("shop", f"{number}-{'k' * 150}```") for number in range(300)]
    result = plan(tmp_path, "{# #}", app("shop", *resources), "--format=markdown")
    assert len(result.stdout.encode()) < 65_000
    assert result.stdout.startswith("### Plan for 1 XR: 300 deleted.\n\n````text\n")
    assert f"{300 - result.stdout.count('DELETED')} deleted.**" in result.stdout


def test_markdown_names_the_xr_after_many_edits(tmp_path):
    template = doc("db", f"spec: {json.dumps({f'field{number}': 1 for number in range(100)})}")
    assert "XApp team/shop: Thing" in plan(tmp_path, template, app("shop"), "--format=markdown").stdout
