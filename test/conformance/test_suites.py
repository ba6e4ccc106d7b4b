"""Runs the suites beside this file, whose answers OpenC3 COSMOS gave. run.py describes their format."""

import os
from pathlib import Path

import pytest
import run

HERE = Path(__file__).parent
GROUNDGATE = os.environ.get("GROUNDGATE", str(HERE.parents[1] / "build" / "groundgate"))


@pytest.mark.parametrize("suite", sorted(filter(run.is_suite, HERE.iterdir())), ids=lambda suite: suite.name)
def test_gives_the_answers_that_cosmos_gave(suite):
    runner = run.run_cases if (suite / "cases.jsonl").is_file() else run.run_bad_definitions
    verdicts = dict(runner(GROUNDGATE, suite))
    assert len(verdicts) > 1
    assert {name: problem for name, problem in verdicts.items() if problem} == {}
