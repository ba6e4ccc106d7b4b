"""Public plugins, which are not ours to copy, against the counts that COSMOS gave. They are loaded, never run."""

import json

import pytest
from harness import ROOT, groundgate

CORPUS = ROOT.parent / "shared/corpus/plugins"
EXPECTED = json.loads((CORPUS / "expected.json").read_text()) if CORPUS.is_dir() else {}


@pytest.mark.skipif(not EXPECTED, reason="the corpus is not beside this repository")
@pytest.mark.parametrize("name", EXPECTED or [None])
def test_loads_with_the_items_and_sizes_that_cosmos_finds(name):
    done = groundgate("check", CORPUS / name, "--json")
    assert done.returncode == 0, done.stderr
    wanted = {target: details["packets"] for target, details in EXPECTED[name]["targets"].items()}
    assert json.loads(done.stdout)["targets"] == wanted
