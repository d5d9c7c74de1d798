"""Secrets, and ways to run a template beside one, for the tests of what a response hides."""

import json

from tests.function.response.test_redaction import holders
from tests.harness import (
    jinja,
    run,
)

SECRET = "Zq7&xJ9 k<w4"
READ = "credentials.cloud.k"
GO_READ = "(.observed.resources.db.connectionDetails.k | b64dec)"
LONG = "Zq7xJ9kw4Lp2"


def with_secret(template, text=SECRET, spec=None, **fields):
    return run(jinja(template.replace("@", READ), **fields), spec, **holders(text)[READ])


def everything(reply):
    return reply.said + json.dumps(reply.response.get("context"), ensure_ascii=False)
