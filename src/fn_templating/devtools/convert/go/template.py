"""Converts one Go template to Jinja.

Some things are known only once the whole template has been seen: a macro's parameters, what a variable can hold, and
which requirements there are. So the template is converted again and again, until two passes give the same result.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from fn_templating.devtools.convert.go import directives, documents, request
from fn_templating.devtools.convert.go.added import AddedKeys
from fn_templating.devtools.convert.go.cursor import IN_TEXT, Cursor
from fn_templating.devtools.convert.go.follows import Follows
from fn_templating.devtools.convert.go.formats import CONDITION_AS_MAP, DATA_TEXT
from fn_templating.devtools.convert.go.forms import SilentMacro, TextMacro, YamlMacro
from fn_templating.devtools.convert.go.functions import Functions
from fn_templating.devtools.convert.go.ignored import drop_ignored_fields
from fn_templating.devtools.convert.go.lookups import Lookups
from fn_templating.devtools.convert.go.macros import Calls, Signature
from fn_templating.devtools.convert.go.output import NULL, SET_NULL, Output
from fn_templating.devtools.convert.go.overrides import let_data_override
from fn_templating.devtools.convert.go.pipelines import Pipelines, Shared
from fn_templating.devtools.convert.go.statements import Statements, comment_text
from fn_templating.devtools.convert.go.variables import Declared, Variables, changed_items
from fn_templating.devtools.convert.go.waiting import Surroundings, with_waits
from fn_templating.devtools.convert.jinja.expression import Expr, Facts, Kind, spell
from fn_templating.devtools.convert.jinja.findings import Finding, Findings, Unconvertible
from fn_templating.devtools.convert.jinja.guards import without_idle_guards
from fn_templating.devtools.convert.jinja.layout import Layout
from fn_templating.devtools.convert.jinja.scope import identifier
from fn_templating.devtools.convert.jinja.statements import Gap, Piece, Print, Tag, macro_text
from fn_templating.devtools.convert.steps import ANY_KEY, Composed, Key
from fn_templating.templates.documents.annotations import META_API_VERSION
from fn_templating.templates.go import calls, nodes, parser

_MOST_PASSES = 12


@dataclass(frozen=True)
class Setting:
    """What a template's Composition says about it."""

    left: str = "{{"
    right: str = "}}"
    xr_kind: str = ""
    xr_schema: Mapping[str, Any] | None = None
    earlier_keys: Collection[Key] = ()
    # Whether a later step reads the required resources from the context, where Go left them.
    shares_lookups: bool = False
    # If this is given, the guards and defaults that waiting makes needless are dropped.
    surroundings: Surroundings | None = None


class Converted(NamedTuple):
    """A template's Jinja text, what the author must be told, and the keys that it may compose."""

    text: str
    findings: list[Finding]
    keys: list[Key]
    composed: Sequence[Composed] = ()


@dataclass
class _Learned:
    """What one pass learns for the next."""

    calls: dict[str, Calls] = field(default_factory=dict)
    values: dict[Declared, list[Expr]] = field(default_factory=dict)
    requirements: dict[str, request.Requirement] = field(default_factory=dict)
    added_keys: dict[str, int] = field(default_factory=dict)
    text: str = ""


def convert_template(source: str, setting: Setting) -> Converted:
    try:
        tree = parser.parse(source, calls.NAMES, left=setting.left, right=setting.right)
    except nodes.SyntaxFault as fault:
        return Converted("", [Finding(fault.line, f"this is not a valid Go template: {fault}", True)], [])
    template, known = _Template(source, tree, setting), _Learned()
    last = None
    for _ in range(_MOST_PASSES):
        one = _Pass(template, known)
        converted, known = one.run(), one.learned
        if converted == last:
            is_refused = any(finding.is_refusal for finding in converted.findings)
            around = None if is_refused else template.surroundings
            return _Pass(template, known, around).run() if around else converted
        last = converted
    return Converted(
        "", [Finding(1, "its named templates call each other too deeply to be converted", True)], []
    )


class _Template:
    """What is the same in every pass."""

    def __init__(self, source: str, tree: nodes.Template, setting: Setting) -> None:
        self.source, self.tree, self.setting = source, tree, setting
        self.follows = Follows(tree.definitions)
        changing = {
            name: changed_items(body)
            for name, body in tree.definitions.items()
            if Variables(body, {}).changes_argument
        }
        self.variables = {name: Variables(body, changing) for name, body in tree.definitions.items()}
        self.layout = Layout(setting.left, setting.right)
        self.defines = {part.name: part for part in nodes.walk(tree.body) if isinstance(part, nodes.Define)}
        self._taken = {part.name[1:] for part in nodes.walk(tree.body) if isinstance(part, nodes.Variable)}
        self.has_directives_from_data = directives.is_in_data(tree)
        self._names: dict[tuple[str, str], str] = {}
        # The comments just above a definition move with it.
        self.comments: dict[str, list[nodes.Comment]] = {}
        above: list[nodes.Comment] = []
        for node in tree.body:
            if isinstance(node, nodes.Define):
                self.comments[node.name], above = above, []
            elif isinstance(node, nodes.Comment):
                above.append(node)
            elif not isinstance(node, nodes.Text) or node.text.strip() or node.untrimmed.count("\n") > 1:
                above = []

    def name_for(self, wanted: str, suffix: str) -> str:
        """Return a name that nothing else in the template has. The suffix is added only if it must be."""
        if (wanted, suffix) not in self._names:
            is_free = identifier(wanted, lambda _: False) not in self._taken
            name = identifier(wanted if is_free else f"{wanted}_{suffix}", self._taken.__contains__)
            self._taken.add(name)
            self._names[wanted, suffix] = name
        return self._names[wanted, suffix]

    @property
    def surroundings(self) -> Surroundings | None:
        around = self.setting.surroundings
        if around is None or self.has_directives_from_data:
            return None
        has_other = around.has_other_documents or directives.is_in_defines(self.tree)
        return replace(around, has_other_documents=has_other)

    def spans_lines(self, name: str) -> bool:
        """Whether a named template's own text has more than one line."""
        parts = nodes.walk(self.tree.definitions[name])
        return "\n" in "x".join(part.text for part in parts if isinstance(part, nodes.Text)).strip()

    @property
    def global_names(self) -> set[str]:
        return set(self._names.values())


class _Pass:
    """One conversion of the whole template, with what the pass before it learned."""

    def __init__(self, template: _Template, known: _Learned, around: Surroundings | None = None) -> None:
        self._template, self._known, self._around = template, known, around
        self._composed: list[Composed] = []
        self._findings = Findings()
        self._keys: list[Key] = []
        self._added = AddedKeys(known.added_keys, lambda: template.name_for("shared", "keys"))
        paths = request.Request(template.setting.xr_schema, known.requirements, self._added)
        functions = Functions(paths, self._findings)
        self._shared = Shared(
            self._findings, paths, functions, self._include, template.global_names, known.values
        )
        self._lookups = Lookups(self._findings, lambda key: template.name_for(key, "found"), known.text)
        self.learned = _Learned(
            values=self._shared.values, requirements=self._lookups.requirements, added_keys=self._added.keys
        )

    def run(self) -> Converted:
        template = self._template
        moved = {id(comment) for name in self._known.calls for comment in template.comments.get(name, ())}
        body = [node for node in template.tree.body if id(node) not in moved]
        pieces = self._pieces(nodes.ROOT_NAME, body, request.ROOT, set(), Cursor())
        if self._around:
            pieces, self._composed = with_waits(pieces, self._around)
        main = template.layout.text(pieces)
        macros = []
        for name, define in template.defines.items():
            if name in self._known.calls:
                macros += [self._macro(name, as_yaml) for as_yaml in sorted(self._known.calls[name].as_yaml)]
            else:
                self._findings.line = define.tag.span.line
                self._findings.note("nothing calls this template, so it is left out", is_unused_template=True)
        self._check_conditions()
        computed = [f"set {request.COMPUTED} = {{}}"] * any(
            wanted.variable == request.COMPUTED for wanted in self._lookups.requirements.values()
        )
        top = "".join(
            f"{{% {code} %}}\n" for code in (*self._added.statements, *computed, *self._lookups.hoisted)
        )
        text = top + "".join(f"{macro}\n\n" for macro in macros) + re.sub(r"\A(?:[ \t]*\n)+", "", main)
        text = SET_NULL + text if re.search(rf"\| default\({NULL}[,)]| (?:else|or) {NULL} ", text) else text
        self.learned.text = text
        return Converted(
            text + self._shared_lookups(text), sorted(self._findings.found), self._keys, self._composed
        )

    def _check_conditions(self) -> None:
        """Go gives a condition's fields other names in YAML and JSON, which a map cannot do."""
        notes = {one for one in self._findings.found if one.message == CONDITION_AS_MAP}
        if notes and self._shared.functions.serialises_own_data:
            self._findings.found -= notes
            self._findings.line = min(notes).line
            message = "this condition is kept whole, and may end up in toYaml or toJson"
            self._findings.refuse(Unconvertible(message, hint="keep only its fields, such as .Status"))

    def _pieces(
        self, name: str, body: Sequence[nodes.Node], dot: Expr, names: set[str], at: Cursor
    ) -> list[Piece]:
        template, is_macro = self._template, name != nodes.ROOT_NAME
        variables = template.variables[name]
        output = Output(
            self._findings, at, is_macro=is_macro, has_directives_from_data=template.has_directives_from_data
        )
        pipelines = Pipelines(self._shared, variables, dot, names)
        Statements(template.source, template.follows, self._shared, pipelines, output).body(body)
        pieces = output.pieces if at is IN_TEXT else self._mended(output.pieces, is_macro=is_macro)
        pieces = without_idle_guards(pieces)
        self._added.check(pieces, self._findings)
        return [Tag("set ns = namespace()"), Gap("\n"), *pieces] if variables.need_namespace else pieces

    def _mended(self, pieces: list[Piece], *, is_macro: bool) -> list[Piece]:
        setting, rows = self._template.setting, documents.rows_of(pieces)
        earlier = ""
        for document in documents.documents_in(rows):
            if all(row.line.kind != "ExtraResources" for row in document):
                documents.drop_repeated_keys(document, self._findings)
                documents.keep_emptied_lists(document)
                documents.keep_emptied_items(document)
                documents.keep_emptied_maps(document, self._findings)
                drop_ignored_fields(document, setting.xr_kind, self._findings)
            elif is_macro:
                self._findings.line = document[0].source_line
                self._findings.refuse(
                    Unconvertible("ExtraResources inside a define cannot become a lookup()")
                )
            else:
                self._lookups.convert(document, earlier)
            earlier += " ".join(
                re.sub(r'"[^"]*"|^set \w+ = lookup|\.(?!update)\w+', "", piece.code)
                for row in document
                for piece in row.pieces
                if isinstance(piece, Print) or (isinstance(piece, Tag) and piece.word)
            )
        if self._template.has_directives_from_data:
            self._keys.append(ANY_KEY)
        documents.note_repeated_documents(rows, self._findings)
        self._keys += documents.replace_earlier(rows, setting.earlier_keys, self._findings)
        for document in documents.documents_in(rows):
            let_data_override(document, self._findings)
        return [piece for row in rows for piece in row.pieces]

    def _signature(self, name: str) -> Signature:
        template = self._template
        return Signature(
            self._known.calls[name], template.tree.definitions[name], self._shared.taken.__contains__
        )

    def _macro_name(self, name: str, as_yaml: bool) -> str:
        is_second = not as_yaml and len(self._known.calls[name].as_yaml) > 1
        return self._template.name_for(f"{name}_text" if is_second else name, "macro")

    def _include(self, name: str, argument: Expr, as_yaml: bool) -> Expr:
        if name not in self._template.defines:
            raise Unconvertible(f"there is no template named {name}")
        is_silent = self._template.follows.is_silent(name)
        as_yaml |= is_silent
        found = self.learned.calls.setdefault(name, Calls())
        found.arguments.append(argument)
        found.as_yaml.add(as_yaml)
        if name not in self._known.calls:
            return Expr(f"{len(self.learned.calls)}", facts=Facts(Kind.STR))
        call = self._signature(name).call(self._macro_name(name, as_yaml), argument)
        spans_lines = self._template.spans_lines(name)
        if is_silent:
            return call.with_form(SilentMacro())
        if not as_yaml:
            return spell(
                "{0} | string", call, kind=Kind.STR, form=TextMacro(call, spans_lines), options=DATA_TEXT
            )
        return call.with_form(YamlMacro(self._template.follows.starts_own_line(name), spans_lines))

    def _macro(self, name: str, as_yaml: bool) -> str:
        template, signature = self._template, self._signature(name)
        parameters = signature.parameters.values()
        body = template.tree.definitions[name]
        pieces = self._pieces(name, body, signature.dot, set(parameters), Cursor() if as_yaml else IN_TEXT)
        starts = {start.lstrip(" ")[:1] == "\n" for start in template.follows.start_of(name) if start}
        is_exact = not as_yaml or len(starts) > 1
        text = template.layout.text(pieces, is_exact=is_exact)
        if not is_exact and not template.spans_lines(name):
            # A blank line would part the value from the key before the call.
            text = re.sub(r"\n\s*\n", "\n", text)
        if not is_exact:
            text = re.sub(r"\A(?:[ \t]*\n)+", "", text).rstrip(" \n") + "\n"
        comments = "".join(
            f"{{# {comment_text(comment)} #}}\n" for comment in template.comments.get(name, ())
        )
        return comments + macro_text(self._macro_name(name, as_yaml), parameters, text)

    def _shared_lookups(self, text: str) -> str:
        """Return a Context document that gives later steps the required resources, as Go did."""
        setting, requirements = self._template.setting, self._lookups.requirements
        if not setting.shares_lookups or not requirements:
            return ""
        lines = [
            "---",
            f"apiVersion: {META_API_VERSION}",
            "kind: Context",
            "data:",
            f"  {request.ANSWERS_KEY}:",
        ]
        for key, wanted in requirements.items():
            found = f"[{wanted.variable}] if found" if wanted.by_name else wanted.variable
            is_computed = wanted.variable == request.COMPUTED
            if is_computed:
                lines.append(f"    {{% for key, objects in {found}.items() %}}")
                key, found = f"{setting.left} key {setting.right}", "objects"
            lines += (f"    {key}:", "      items:", f"      {{% for found in {found} %}}")
            # The step that reads an object judges its readiness. An uncertain Context would hold every deletion.
            lines += (
                f"      - resource: {setting.left} found | current {setting.right}",
                "      {% endfor %}",
            )
            lines += ["    {% endfor %}"] * is_computed
        return "\n" * (not text.endswith("\n")) + "\n".join(lines) + "\n"
