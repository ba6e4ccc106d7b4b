"""What `cmake --install` leaves in a prefix, the service's readiness, and the plugin that `init` writes."""

import json
import re
import shlex
import shutil
import socket
import struct
import subprocess
import uuid
from pathlib import Path

import pytest
from harness import GROUNDGATE, HOST, PATIENCE, ROOT, Process, environment, groundgate, strict_json

BUILD = Path(GROUNDGATE).parent


def output_of(*command, **variables):
    command = [str(word) for word in command]
    done = subprocess.run(command, capture_output=True, text=True, timeout=10 * PATIENCE, env=environment(**variables))
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed") / "a prefix"
    output_of("cmake", "--install", BUILD, "--prefix", folder, "--component", "program")
    return folder


@pytest.fixture(scope="module")
def options_by_subcommand():
    """As --help has them."""
    names = re.findall(r"^  (\w+) ", groundgate("--help").stdout.split("Subcommands:")[1], re.M)
    assert {"run", "init", "sim"} < set(names)
    return {name: set(re.findall(r"^  (?:-\w,)?(--[\w-]+)", groundgate(name, "--help").stdout, re.M)) for name in names}


@pytest.fixture
def starter(bench):
    assert groundgate("init", bench.plugin).returncode == 0
    return bench.plugin


def test_the_installed_program_has_the_version_of_the_project(prefix):
    version = re.search(r"project\(groundgate VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
    assert output_of(prefix / "bin/groundgate", "--version") == f"groundgate {version}\n"


def test_another_project_uses_the_libraries_from_a_prefix_that_has_moved(tmp_path, starter):
    output_of("cmake", "--install", BUILD, "--prefix", tmp_path / "first", "--component", "development")
    moved = (tmp_path / "first").rename(tmp_path / "moved")
    for file in moved.rglob("*.cmake"):
        assert str(ROOT) + "/" not in file.read_text()

    # Every header goes in, to show that none needs one that is not installed.
    include = moved / "include/groundgate"
    source = shutil.copytree(ROOT / "test/integration/consumer", tmp_path / "source")
    with open(source / "main.cpp", "a") as main:
        main.writelines(f'#include "{header.relative_to(include)}"\n' for header in include.rglob("*.hpp"))
    cache = dict(re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.M))
    settings = [f"-D{name}={cache[name]}" for name in ("CMAKE_CXX_COMPILER", "CMAKE_PREFIX_PATH") if name in cache]
    settings += ["-G", cache["CMAKE_GENERATOR"], f"-Dgroundgate_ROOT={moved}"]
    output_of("cmake", "-S", source, "-B", tmp_path / "build", *settings)
    output_of("cmake", "--build", tmp_path / "build")

    packets = [struct.pack(">3H2IH2Bf5H", 0x801, 0xC000, 25, 0, 0, 1, 2, 0, 20, raw, 0, 0, 0, 0) for raw in (0, 25000)]
    lines = output_of(tmp_path / "build/consumer", starter, "INST", b"".join(packets).hex()).splitlines()
    assert [strict_json(line)["DETECTOR_TEMP__F"] for line in lines] == ["-100.00 C", "25.00 C"]


def test_the_man_page_has_every_subcommand_with_its_options_and_example(prefix, options_by_subcommand):
    page = (prefix / "share/man/man1/groundgate.1").read_text().replace("\\&", "").replace("\\-", "-")
    sections = {section.split()[0]: section for section in page.split("\n.SS ")[1:]}
    assert sections.keys() == options_by_subcommand.keys()
    for name, options in options_by_subcommand.items():
        assert set(re.findall(r"(--[\w-]+)\\fR", sections[name])) == options - {"--help"}
        assert f"groundgate {name}" in sections[name].split(".EX")[1].split(".EE")[0]
    assert "One of: connect, disconnect," in sections["link"]


def test_bash_completes_subcommands_options_and_choices(prefix, options_by_subcommand):
    def offers(*words):
        script = 'source "$0"; COMP_WORDS=(groundgate "$@"); COMP_CWORD=$#; _groundgate; echo "${COMPREPLY[@]}"'
        file = prefix / "share/bash-completion/completions/groundgate"
        return set(output_of("bash", "-c", script, file, *words).split())

    assert offers("") == options_by_subcommand.keys()
    for name, options in options_by_subcommand.items():
        assert offers(name, "--") == options
    assert offers("--v") == {"--version"}
    assert offers("link", "d") == {"disconnect"}
    assert offers("link", "disconnect", "d") == set()
    assert (
        offers("export", "--format", "") == offers("export", "--format", "=") == {"raw", "hex", "jsonl", "csv", "mcap"}
    )
    assert offers("export", "--format", "=", "m") == {"mcap"}
    assert offers("link", "--scope", "") == set()


def test_zsh_and_fish_know_every_subcommand_and_its_options(prefix, options_by_subcommand):
    zsh = (prefix / "share/zsh/site-functions/_groundgate").read_text()
    fish = (prefix / "share/fish/vendor_completions.d/groundgate.fish").read_text()
    for name, options in options_by_subcommand.items():
        assert set(re.findall(r"'\*?(--[\w-]+)=?\[", zsh.split(f" {name})\n")[1].split(";;")[0])) == options
        assert {f"--{option}" for option in re.findall(rf"contains -- {name} .*? -l (\S+)", fish)} == options


def test_the_plugin_from_init_runs_against_the_simulator(bench, redis):
    said = groundgate("init", bench.plugin).stdout
    assert f"run {bench.plugin}\n" in said
    assert strict_json(groundgate("check", bench.plugin, "--json").stdout)["warnings"] == []
    simulator = bench.spawn(GROUNDGATE, "sim", "--inst-port=0", "--inst2-port=0", "--housekeeping=20")
    gateway = bench.run(redis.url, f"--var=port={json.loads(simulator.wait_for('inst_port'))['inst_port']}")
    gateway.wait_for("INST_INT: connected")

    assert gateway.tool("cmd", re.search(r'cmd "(.*)"', said)[1]).returncode == 0
    assert gateway.tool("cmd", "INST OPEN_COVER").returncode == 1
    assert gateway.tool("cmd", "INST OPEN_COVER", "--confirm").returncode == 0
    reports = (strict_json(entry["json_data"]) for entry in redis.follow("DEFAULT__DECOM__{INST}__HEALTH_STATUS"))
    values = next(values for values in reports if values["ACCEPTED"] + values["REJECTED"] == 2)
    assert (values["SETPOINT"], values["COVER__C"], values["MODE__C"]) == (40, "OPEN", "STANDBY")
    assert "No losses." in gateway.tool("status").stdout and not gateway.matching("warning")


def test_init_writes_only_where_there_is_nothing(tmp_path):
    (tmp_path / "plugin.txt").write_text("mine")
    for taken in (tmp_path, tmp_path / "plugin.txt"):
        done = groundgate("init", taken)
        assert (done.returncode, done.stdout) == (1, "") and f"{taken} already has something in it" in done.stderr
    assert "cannot create" in groundgate("init", tmp_path / "plugin.txt/below").stderr
    assert groundgate("init", "").returncode == 2
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("plugin.txt", "mine")]

    (empty := tmp_path / "it's empty").mkdir()
    suggestion = re.search(r"^  (.* check .*)", groundgate("init", empty).stdout, re.M)[1]
    assert "INST" in output_of("sh", "-c", suggestion)


class Service:
    """Plays the service manager's part for the installed unit: its settings, its command lines and its socket."""

    def __init__(self, bench, prefix, address):
        self.bench, self.unit = bench, (prefix / "lib/systemd/system/groundgate.service").read_text()
        words = shlex.split((prefix / "share/groundgate/groundgate.env").read_text(), comments=True)
        self.settings = dict(word.split("=", 1) for word in words) | {
            "GROUNDGATE_PLUGIN": str(bench.write_plugin()),
            "GROUNDGATE_OPTIONS": "--http off",
            "NOTIFY_SOCKET": address,
        }
        self.notices = bench.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        self.notices.bind(re.sub("^@", "\0", address))
        self.notices.settimeout(PATIENCE)

    def execute(self, key):
        line = re.search(rf"^{key}=(.*)", self.unit, re.M)[1].replace("%S", str(self.bench.folder))
        return self.bench.own(Process("sh", "-c", f"exec {line}", **self.settings))

    def has_notice(self):
        self.notices.setblocking(False)
        try:
            return bool(self.notices.recv(100))
        except BlockingIOError:
            return False


@pytest.fixture
def service(bench, prefix):
    return Service(bench, prefix, f"@groundgate-test-{uuid.uuid4()}")


def test_the_service_says_once_that_it_is_ready(bench, prefix):
    service = Service(bench, prefix, str(bench.folder / "notify"))
    gateway = service.execute("ExecStart")
    assert service.notices.recv(100) == b"READY=1"
    assert groundgate("status", "--data-dir", bench.folder / "groundgate").returncode == 0
    assert gateway.stop() == 0 and not service.has_notice()


def test_the_service_is_ready_and_reloads_without_redis(bench, service):
    service.settings["GROUNDGATE_REDIS"] = f"redis://{HOST}:{bench.new_port()}"
    service.execute("ExecStart")
    assert service.notices.recv(100) == b"READY=1"
    assert service.execute("ExecReload").wait() == 0


def test_a_service_that_cannot_start_is_never_ready(bench, service, redis):
    service.settings["GROUNDGATE_REDIS"] = redis.url.replace("p%40ss", "wrong")
    assert service.execute("ExecStart").wait() == 1
    service.settings["GROUNDGATE_REDIS"] = redis.url
    bench.write_plugin("NONSENSE &&& <% end %>")
    assert service.execute("ExecStart").wait() == 1
    assert not service.has_notice()


def test_the_reload_of_the_service_fails_on_a_faulty_plugin(bench, service, redis):
    service.settings |= {"GROUNDGATE_REDIS": redis.url, "GROUNDGATE_SCOPE": "OTHER"}
    gateway = service.execute("ExecStart")
    assert service.notices.recv(100) == b"READY=1"
    assert service.execute("ExecReload").wait() == 0
    bench.write_plugin(definitions="TELEMETRY LAB")
    reload = service.execute("ExecReload")
    assert reload.wait() == 1 and reload.matching("lab.txt:1:")
    assert gateway.stop() == 0


@pytest.mark.parametrize("name", ["missing", "long" * 30])
def test_a_notice_that_cannot_be_sent_is_only_a_warning(bench, service, name):
    service.settings["NOTIFY_SOCKET"] = str(bench.folder / name)
    gateway = service.execute("ExecStart")
    gateway.wait_for("warning: cannot tell NOTIFY_SOCKET")
    assert gateway.stop() == 0
