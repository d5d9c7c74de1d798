"""A volume that the kubelet updates during a call gives files of one version."""

import os
import shutil
from itertools import count

import pytest

from fn_templating.function.settings import Settings
from tests.harness import doc, jinja, run


def files_of(version):
    main = "{% import '_lib' as lib %}" + doc("a", f"spec: [{version}, {{{{ lib.v }}}}]")
    return {
        "app/a": main,
        f"app/only-{version}": doc(f"only-{version}"),
        "lib/_lib": f"{{% set v = {version} %}}",
    }


def update(volume, version, *, flat):
    """The kubelet's steps, with a pause after each."""
    files = {name.partition("/")[2] if flat else name: text for name, text in files_of(version).items()}
    for name, text in files.items():
        (volume / f"..{version}" / name).parent.mkdir(parents=True, exist_ok=True)
        (volume / f"..{version}" / name).write_text(text)
    (volume / "..data_tmp").symlink_to(f"..{version}")
    (volume / "..data_tmp").rename(volume / "..data")
    yield
    tops, links = {name.partition("/")[0] for name in files}, {path.name for path in volume.glob("[!.]*")}
    for name in tops - links:
        (volume / name).symlink_to(f"..data/{name}")
    for name in links - tops:
        (volume / name).unlink()
    yield
    for path in sorted((volume / f"..{version - 1}").rglob("only-*")):
        path.unlink()
    yield
    shutil.rmtree(volume / f"..{version - 1}", ignore_errors=True)


def before_each_look(monkeypatch, action):
    """Have action run before each call that resolves a path or lists a folder, except its own."""
    is_acting = False

    def hooked(original):
        def look(*args, **kwargs):
            nonlocal is_acting
            if not is_acting:
                is_acting = True
                action()
                is_acting = False
            return original(*args, **kwargs)

        return look

    for name in ("scandir", "lstat", "fstat", "stat"):
        monkeypatch.setattr(os, name, hooked(getattr(os, name)))


def rendered(volume, flat):
    folders = {"fileSystem": {"dirPath": "." if flat else "app"}}
    if not flat:
        folders["libraries"] = [{"fileSystem": {"dirPath": "lib"}}]
    return run(jinja(**folders), settings=Settings(template_roots=(volume,)))


@pytest.mark.parametrize("flat", [True, False])
@pytest.mark.parametrize("steps_at_once", [1, 3, 4])
def test_an_update_at_any_moment_gives_one_version(tmp_path, monkeypatch, flat, steps_at_once):
    for moment in count():
        volume = tmp_path / str(moment)
        list(update(volume, 1, flat=flat))
        steps, looks = update(volume, 2, flat=flat), count()

        def act(steps=steps, looks=looks, moment=moment):
            for _ in range(steps_at_once if next(looks) == moment else 0):
                next(steps, None)

        with monkeypatch.context() as patch:
            before_each_look(patch, act)
            made = rendered(volume, flat).resources
        version = int(made["a"]["spec"][0])
        assert (sorted(made), made["a"]["spec"]) == (["a", f"only-{version}"], [version, version])
        if next(looks) <= moment:
            break
    assert moment > 5


def test_a_volume_that_never_rests_is_a_fault(tmp_path, monkeypatch):
    versions = count(1)
    before_each_look(monkeypatch, lambda: list(update(tmp_path, next(versions), flat=True)))
    reply = rendered(tmp_path, flat=True)
    monkeypatch.undo()
    assert "changed each time" in reply.fatal
