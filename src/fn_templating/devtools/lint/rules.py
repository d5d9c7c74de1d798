"""Names lint's rules. Users write these names in flags and comments, so a name never changes."""

import enum


class Severity(enum.StrEnum):
    """How serious a finding is. An error makes the command fail."""

    ERROR = "error"
    WARNING = "warning"


class Rule(enum.StrEnum):
    """A kind of mistake that lint looks for. docs/lint.md explains each one."""

    INVALID_FILE = "invalid-file"
    INVALID_INPUT = "invalid-input"
    SYNTAX = "syntax"
    UNKNOWN_HELPER = "unknown-helper"
    UNKNOWN_VARIABLE = "unknown-variable"
    UNKNOWN_IMPORT = "unknown-import"
    UNKNOWN_ANNOTATION = "unknown-annotation"
    UNKNOWN_META_KIND = "unknown-meta-kind"
    MACRO_ARGUMENTS = "macro-arguments"
    GO_HABIT = "go-habit"
    LOST_ASSIGNMENT = "lost-assignment"
    UNKNOWN_FIELD = "unknown-field"
    UNKNOWN_KEY = "unknown-key"
    UNKNOWN_KIND = "unknown-kind"
    UNDECLARED_FIELD = "undeclared-field"
    INVALID_VALUE = "invalid-value"
    UNDECLARED_STATUS = "undeclared-status"
    UNDECLARED_DEBUG = "undeclared-debug"
    IGNORED_INPUT = "ignored-input"
    UNREAD_SOURCE = "unread-source"
    OPTIONAL_FIELD = "optional-field"
    STRAY_KEY = "stray-key"
    YAML_AS_TEXT = "yaml-as-text"
    EDITABLE_KEY = "editable-key"
    POSITIONAL_KEY = "positional-key"
    UNSTABLE_VALUE = "unstable-value"

    @property
    def severity(self) -> Severity:
        """The severity of this rule's findings, unless a finding is given another."""
        return Severity.WARNING if self in _WARNINGS else Severity.ERROR


_WARNINGS = (
    Rule.IGNORED_INPUT,
    Rule.UNREAD_SOURCE,
    Rule.OPTIONAL_FIELD,
    Rule.STRAY_KEY,
    Rule.YAML_AS_TEXT,
    Rule.EDITABLE_KEY,
    Rule.POSITIONAL_KEY,
    Rule.UNSTABLE_VALUE,
)
