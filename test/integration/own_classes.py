"""Plugins that have the classes of own_code/, in Ruby or in Python."""

import os
import shutil
from pathlib import Path

import lab
import pytest
from harness import IS_SANITIZED

FOLDER = Path(__file__).parent / "own_code"
FLAG = "--allow-plugin-code"
RAISES, HANGS, DIES, PRINTS, HOARDS, LISTS_VARIABLES = range(101, 107)
# The sanitizers see only the gateway, which does the same for either.
in_both_languages = pytest.mark.parametrize("ending", ["py"] if IS_SANITIZED else ["rb", "py"])


def write_plugin(bench, ending, interfaces="", definitions=lab.DEFINITIONS):
    """A name that ends in .x gets the language's ending."""
    plugin = bench.write_plugin(*(text.replace(".x", "." + ending) for text in (interfaces, definitions)))
    (plugin / "targets/LAB/lib").mkdir(exist_ok=True)
    (plugin / "targets/LAB/target.txt").write_text(f"LANGUAGE {'ruby' if ending == 'rb' else 'python'}\n")
    for file in FOLDER.glob("*." + ending):
        shutil.copy(file, plugin / "targets/LAB/lib")
    return plugin


def write_program(bench, interfaces, text):
    plugin = bench.write_plugin(interfaces)
    (plugin / "program").write_text(text)
    (plugin / "program").chmod(0o755)


def start(bench, redis, ending, interfaces, *flags, definitions=lab.DEFINITIONS, **variables):
    write_plugin(bench, ending, interfaces, definitions)
    gateway = bench.run(redis.url, FLAG, *flags, **variables)
    redis.wait_for_link(state="CONNECTED")
    return gateway


def place_of(words, ending, name="mischief"):
    lines = (FOLDER / f"{name}.{ending}").read_text().splitlines()
    return f"targets/LAB/lib/{name}.{ending}:{next(at for at, line in enumerate(lines, 1) if words in line)}"


def host_of(status, name):
    return next(host for host in status["plugin_code"] if name in host["name"])


def last_failure(gateway, name):
    status = gateway.wait_for_status(
        lambda it: any(name in one["name"] and one["failures"] for one in it["plugin_code"])
    )
    return host_of(status, name)["last_failure"]


def children_of(gateway):
    tasks = Path(f"/proc/{gateway.pid}/task")
    return [int(child) for task in os.listdir(tasks) for child in (tasks / task / "children").read_text().split()]
