"""Each file in styles/ goes on from the spec of HEAD, and gives the same resources once converted."""

from pathlib import Path

import pytest

from tests.devtools.convert.kit import HEAD, assert_same, jinja_of

STYLES = sorted(Path(__file__).with_name("styles").glob("*.gotmpl"))


@pytest.mark.parametrize("file", STYLES, ids=lambda file: file.stem)
def test_the_resources_are_the_same(file):
    assert_same(HEAD + file.read_text())


@pytest.mark.parametrize("file", STYLES, ids=lambda file: file.stem)
def test_no_key_is_followed_by_stray_spaces(file):
    assert ": \n" not in jinja_of(HEAD + file.read_text())
