"""Three common functions of others, imitated so that a pipeline which has them needs no Docker."""
