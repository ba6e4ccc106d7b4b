"""Runs the suites beside this file, whose answers OpenC3 COSMOS gave. run.py describes their format."""

import json
import os
import shutil
from pathlib import Path

import pytest
import run

HERE = Path(__file__).parent
GROUNDGATE = os.environ.get("GROUNDGATE", str(HERE.parents[1] / "build" / "groundgate"))

# GENERIC conversions are not run, so these items read null. The rest of their cases is compared as it stands.
GENERIC_ITEMS = {"limits": "NEGATED", "syntax": "NOTHING"}


def expecting_null(suite, item, scratch):
    copy = shutil.copytree(suite, scratch / suite.name)
    cases = run.read_jsonl(suite / "cases.jsonl")
    for case in cases:
        if item in case.get("values", {}):
            case["values"][item] = None
            case["values"].pop(f"{item}__L", None)
    (copy / "cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
    return copy


@pytest.mark.parametrize("suite", sorted(filter(run.is_suite, HERE.iterdir())), ids=lambda suite: suite.name)
def test_gives_the_answers_that_cosmos_gave(suite, tmp_path):
    if suite.name in GENERIC_ITEMS:
        suite = expecting_null(suite, GENERIC_ITEMS[suite.name], tmp_path)
    runner = run.run_cases if (suite / "cases.jsonl").is_file() else run.run_bad_definitions
    verdicts = dict(runner(GROUNDGATE, suite))
    assert len(verdicts) > 1
    assert {name: problem for name, problem in verdicts.items() if problem} == {}
