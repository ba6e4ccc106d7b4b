"""Plugins made from a few lines, for the subcommands that need no Redis."""

import json
import shutil
import subprocess

import pytest
from harness import PATIENCE, groundgate, strict_json

DEFINITIONS = "targets/LAB/cmd_tlm/lab.txt"
PACKET = "TELEMETRY LAB HK BIG_ENDIAN\n"
COMMAND = "COMMAND LAB SET BIG_ENDIAN\n"


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def plugin(folder, definitions, files=None, language="ruby"):
    usual = {"plugin.txt": "TARGET LAB LAB\n", "targets/LAB/target.txt": f"LANGUAGE {language}\n"}
    return write_files(folder / "plugin", usual | {DEFINITIONS: definitions} | (files or {}))


def decode(folder, *packets, flags=()):
    """The values of each packet, which is bytes or hexadecimal."""
    lines = "".join(f"{packet.hex() if isinstance(packet, bytes) else packet}\n" for packet in packets)
    done = groundgate("decode", folder, "--hex", *flags, stdin=lines)
    assert done.returncode == 0, done.stderr
    return [strict_json(line)["values"] for line in done.stdout.encode("latin-1").splitlines()]


def encode(folder, parameters=""):
    done = groundgate("encode", folder, f"LAB SET with {parameters}" if parameters else "LAB SET")
    assert done.returncode == 0, done.stderr
    return bytes.fromhex(done.stdout)


def generic(code, way="READ"):
    return f"GENERIC_{way}_CONVERSION_START\n{code}\nGENERIC_{way}_CONVERSION_END\n"


def refusal(*call):
    done = groundgate(*call)
    assert (done.returncode, done.stdout) == (1, ""), done.stdout
    return done.stderr


def warnings(folder):
    done = groundgate("check", folder, "--json")
    assert done.returncode == 0, done.stderr
    return strict_json(done.stdout)["warnings"]


def left_out(folder, *flags):
    """By what each is."""
    done = groundgate("check", folder, "--json", *flags)
    assert done.returncode == 0, done.stderr
    return {part["what"]: part for part in strict_json(done.stdout)["left_out"]}


def encode_json(folder, parameters, *flags):
    """The bytes of LAB SET in hexadecimal, or else why it is refused."""
    line = json.dumps({"target_name": "LAB", "cmd_name": "SET", "cmd_params": parameters})
    answer = strict_json(groundgate("encode", folder, "--json", *flags, stdin=line).stdout)
    return answer.get("hex", answer.get("error"))


def need_ruby():
    if not shutil.which("ruby"):
        pytest.skip("ruby is not installed")


def ask_ruby(script, question):
    """Runs the real thing, with JSON both ways. The script has the question as `q`."""
    need_ruby()
    program = f"q = JSON.parse(STDIN.read); puts JSON.generate(begin {script}\nend)"
    command = ["ruby", "-W0", "-rjson", "-rerb", "-e", program]
    done = subprocess.run(command, input=json.dumps(question), capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
