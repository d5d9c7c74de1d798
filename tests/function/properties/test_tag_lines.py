"""A line that has only tags leaves nothing in the output."""

from hypothesis import given
from hypothesis import strategies as st

from tests.function.properties.kit import quick
from tests.harness import (
    doc,
    run,
)


def block(opening, closing, passes):
    """Lines of a template, and what they leave, for a block around other lines. Each tag may have Helm's dash."""

    def around(inner, dashes):
        first, last = (f"{{%{dash} {tag} %}}" for dash, tag in zip(dashes, (opening, closing), strict=True))
        return [first, *inner[0], last], inner[1] * passes

    return around


BLOCKS = [block("if true", "endif", 1), block("if false", "endif", 0), block("for _ in [1, 2]", "endfor", 2)]
LEAVES = [(["a"], ["a"]), (["{{ 'b' }}"], ["b"]), (["c{% if true %}d{% endif %}"], ["cd"])]
LEAVES += [([tag], []) for tag in ("{% set x = 1 %}", "{%- set x = 1 %}", "{# note #}", "{#- note #}")]
LINES = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: (
        st.builds(lambda one, two: (one[0] + two[0], one[1] + two[1]), inner, inner)
        | st.builds(
            lambda around, *rest: around(*rest),
            st.sampled_from(BLOCKS),
            inner,
            st.sampled_from([("", ""), ("-", "-"), ("-", ""), ("", "-")]),
        )
    ),
    max_leaves=5,
)


@quick(200)
@given(LINES)
def test_lines_of_tags_leave_nothing_in_any_mix_of_styles(lines):
    written, left = (["first", *part, "last"] for part in lines)
    reply = run(doc("a", "spec: |-\n  " + "\n  ".join(written)))
    assert reply.resources["a"]["spec"].split("\n") == left
