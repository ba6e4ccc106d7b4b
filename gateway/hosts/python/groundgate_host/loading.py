"""Finds a plugin's files and classes, and gives it our classes under the names of COSMOS's modules."""

import importlib.abc
import importlib.machinery
import importlib.util
import os
import re
import sys
from types import ModuleType, SimpleNamespace
from typing import Any

from groundgate_host.channel import Message, gateway
from groundgate_host.packets import System
from groundgate_host.scripting import API

PACKAGES = "accessors api config conversions interfaces io packets processors script system utilities".split()
# Any module in one of these packages has every name, since plugins of different years look in different ones.
LIBRARY_MODULE = re.compile(
    rf"(openc3|cosmos)(\.(top_level|environment|({'|'.join(PACKAGES)})(\.protocols)?(\.[a-z_0-9]+)?))?"
)


class Library(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, names: dict[str, Any]) -> None:
        self.names = names

    def find_spec(self, name: str, path: Any, target: Any = None) -> importlib.machinery.ModuleSpec | None:
        package, _, last = name.rpartition(".")
        # Otherwise importing a call that we lack would seem to succeed, as a module.
        is_missing_call = package.endswith((".api", ".script")) and not last.endswith(("_api", "_shared"))
        if LIBRARY_MODULE.fullmatch(name) and not is_missing_call:
            return importlib.machinery.ModuleSpec(name, self, is_package=True)
        return None

    def exec_module(self, module: ModuleType) -> None:
        is_api = module.__name__.split(".")[1:2] in (["api"], ["script"])
        vars(module).update(self.names, __all__=list(API if is_api else self.names))


def use_rendered_files(rendered: dict[str, Message]) -> None:
    """Files with ERB in them are loaded as the gateway has rendered them."""
    from_disk = importlib.machinery.SourceFileLoader.get_code

    def get_code(loader: Any, name: str) -> Any:
        own = rendered.get(os.path.realpath(loader.path))
        if own is None:
            return from_disk(loader, name)
        if "error" in own:
            raise ImportError(own["error"])
        return compile(own["text"], loader.path, "exec")

    setattr(importlib.machinery.SourceFileLoader, "get_code", get_code)


def set_up(folders: list[Message], names: dict[str, Any]) -> None:
    """The first of `folders` to have a file is the one that counts."""
    sys.meta_path.insert(0, Library(names))
    sys.path[:1] = [os.path.join(folder["path"], "lib") for folder in folders]
    use_rendered_files({path: own for folder in reversed(folders) for path, own in folder["rendered"].items()})
    gateway.folders += [folder["path"] for folder in folders]
    for folder in folders:
        if folder["target"]:
            System.targets[folder["target"]] = SimpleNamespace(name=folder["target"], dir=folder["path"])


def key_of(name: str) -> str:
    """One spelling for a class and for its file."""
    return re.sub(r"\.(py|rb)$|_", "", os.path.basename(name)).lower()


def class_in(file: str) -> Any:
    name = os.path.basename(file).removesuffix(".py")
    module = sys.modules.get(name)
    if module is None or getattr(module, "__file__", None) != file:
        spec = importlib.util.spec_from_file_location(name, file)
        assert spec is not None and spec.loader is not None
        module = importlib.util.module_from_spec(spec)
        is_first = sys.modules.setdefault(name, module) is module
        if os.path.dirname(file) not in sys.path:
            sys.path.append(os.path.dirname(file))
        try:
            spec.loader.exec_module(module)
        except BaseException:
            if is_first:
                del sys.modules[name]
            raise
    for own_name, value in vars(module).items():
        if isinstance(value, type) and key_of(own_name) == key_of(name):
            return value
    raise ImportError(f"{os.path.relpath(file)} has no class {name.title().replace('_', '')}")


FILES: dict[str, str] = {}  # By a word of the link's lines, as the gateway has found them.


def class_named(word: str, ending: str = "") -> Any:
    """For a name that the plugin's code gives, which the gateway has not seen, the file is looked for here."""
    if word in FILES:
        return class_in(FILES[word])
    for folder in sys.path:
        for name in os.listdir(folder) if os.path.isdir(folder) else []:
            if name.endswith(".py") and key_of(name) in (key_of(word), key_of(word) + ending):
                return class_in(os.path.join(folder, name))
    raise ImportError(f"the plugin has no Python file for {word}")
