"""Getting the text of the templates that a step's input names."""

from typing import Any

from fn_templating.data.nested import at
from fn_templating.data.wire.decode import RequestMap
from fn_templating.errors import Fault, did_you_mean
from fn_templating.function import input as model
from fn_templating.function.request import ENVIRONMENT_KEY, Request
from fn_templating.function.settings import Settings
from fn_templating.function.source.folder import read_folder, read_folders
from fn_templating.function.source.requirements import Requirements, Selector
from fn_templating.templates import files
from fn_templating.templates.files import INLINE_NAME, File, Files


class MissingConfigMap(Fault):
    """Crossplane looked for the ConfigMap that the input names, and found none."""


def load_jinja(
    given: model.Template, request: Request, requirements: Requirements, settings: Settings
) -> Files | None:
    """Give the files, or None while a ConfigMap is being fetched. All ConfigMaps are asked for at once."""

    folders: dict[str, list[File]] = {}

    def load(source: model.Source) -> Files | None:
        match chosen := source.chosen:
            case model.Inline():
                return Files(inline_files(chosen))
            case model.FileSystem():
                if not folders:
                    folders.update(read_folders(_folders_of(given), settings.template_roots))
                return Files(tuple(folders[chosen.dir_path]))
            case model.Environment():
                return Files(_from_environment(chosen.key, request))
            case model.ConfigMap():
                return _from_config_map(chosen, requirements)

    main = load(given)
    if not given.libraries:
        return main
    libraries = [load(library) for library in given.libraries]
    if main is None or None in libraries:
        return None
    return Files(
        main.main, (*main.libraries, *(file for library in libraries if library for file in library.main))
    )


def _folders_of(given: model.Template) -> list[str]:
    sources = (source.chosen for source in (given, *(given.libraries or ())))
    return [source.dir_path for source in sources if isinstance(source, model.FileSystem)]


def load_go(given: model.GoTemplate, request: Request, settings: Settings) -> Files:
    """Give the files. An empty folder gives none, which is no fault in function-go-templating."""
    present = {"Inline": given.inline, "FileSystem": given.file_system, "Environment": given.environment}
    if not given.source and settings.default_source is not None:
        default = settings.default_source.absolute()
        return Files(tuple(read_folder(str(default), [default], as_in_go=True)))
    if not given.source and not any(present.values()):
        raise Fault(
            "the step has no input that names a source of templates",
            hint=f"give it one with apiVersion: {model.API_VERSION} and kind: Template, or set --default-source",
        )
    source: str = given.source or next(name for name, fields in present.items() if fields)
    if source == "Inline" and given.inline and (given.inline.template or given.inline.templates):
        return Files(inline_files(given.inline))
    if source == "FileSystem" and given.file_system and (folder := given.file_system.dir_path):
        return Files(tuple(read_folder(folder, settings.template_roots, as_in_go=True)))
    if source == "Environment" and given.environment and given.environment.key:
        return Files(_from_environment(given.environment.key, request))
    needed = {"Inline": "inline.template or inline.templates", "FileSystem": "fileSystem.dirPath"}
    raise Fault(f"input needs {needed.get(source, 'environment.key')}")


def inline_files(inline: model.Inline | model.GoInline) -> tuple[File, ...]:
    if isinstance(inline, model.Inline) and inline.files is not None:
        return _by_name(inline.files, "input.inline.files")
    if inline.template or inline.templates is None:
        return (File(INLINE_NAME, inline.template or ""),)
    return tuple(File(f"templates[{position}]", text) for position, text in enumerate(inline.templates))


def _by_name(texts: Any, where: str) -> tuple[File, ...]:
    if not isinstance(texts, dict) or not all(isinstance(text, str) for text in texts.values()):
        raise Fault(f"{where} must hold template text")
    return tuple(File(name, text) for name, text in sorted(texts.items()))


def _from_environment(key: str, request: Request) -> tuple[File, ...]:
    environment = at(request.context, ENVIRONMENT_KEY)
    found = at(environment, key)
    if found is None:
        hint = (
            did_you_mean(key, environment)
            if isinstance(environment, dict)
            else "an earlier step must load it"
        )
        raise Fault(f"the environment has no key '{key}'", hint=hint)
    return (File(key, found),) if isinstance(found, str) else _by_name(found, f"the environment's '{key}'")


def _from_config_map(source: model.ConfigMap, requirements: Requirements) -> Files | None:
    selector = Selector(
        "v1", "ConfigMap", source.namespace, source.name, tuple(sorted((source.match_labels or {}).items()))
    )
    answer: list[bytes] | None = requirements.declared(selector)
    if not answer:
        answer, requirements.source_took_a_round = requirements.fetch(selector), True
    if answer is None:
        return None
    found = [
        thing for thing in map(RequestMap, answer) if at(thing, "metadata", "namespace") == source.namespace
    ]
    if not found:
        raise MissingConfigMap(f"there is no {selector}")
    if len(found) > 1:
        names = ", ".join(str(at(thing, "metadata", "name")) for thing in found)
        raise Fault(f"more than one {selector}: {names}")
    every = _by_name(at(found[0], "data") or {}, str(selector))
    if source.sha256 and source.sha256.lower() != (digest := files.digest(every)):
        raise Fault(f"{selector} does not match the sha256 in the input", hint=f"its digest is {digest}")
    if source.keys is None:
        return Files(every)
    names_found = [file.name for file in every]
    for key in source.keys:
        if key not in names_found:
            raise Fault(f"{selector} has no key '{key}'", hint=did_you_mean(key, names_found))
    return Files(
        tuple(file for file in every if file.name in source.keys),
        tuple(file for file in every if file.name not in source.keys),
    )
