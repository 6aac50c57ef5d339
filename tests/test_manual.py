"""The manual says what the product does."""

import re
import shlex

import typer

from recall.cli.app import app
from scripts.reference import EXAMPLE, PAGE, commands, reference

SHORT_ID = r"\b[0-9a-f]{8}\b"


def test_the_command_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == reference(), "run: python -m scripts.reference"


def test_every_command_has_an_example_that_uses_its_real_options():
    shared = typer.main.get_command(app).params
    for words, command in commands():
        assert EXAMPLE in command.help, words
        example = shlex.split(command.help.partition(EXAMPLE)[2].splitlines()[0])
        assert {"recall", *words} <= set(example), words
        options = {name for each in command.params + shared for name in each.opts}
        assert {word for word in example if word.startswith("-")} <= options, words


def test_the_readmes_example_prints_what_it_shows(pytestconfig, recall):
    readme = (pytestconfig.rootpath / "README.md").read_text(encoding="utf-8")
    steps = "".join(re.findall(r"```console\n(.*?)```", readme, re.DOTALL)).split("$ recall ")[1:]
    assert steps
    real_ids = {}

    def with_real_ids(text):
        return re.sub(SHORT_ID, lambda shown: real_ids.get(shown[0], shown[0]), text)

    for step in steps:
        command, _, shown = step.partition("\n")
        printed = recall(*shlex.split(with_real_ids(command)), person=True).stdout
        ids = zip(re.findall(SHORT_ID, shown), re.findall(SHORT_ID, printed), strict=False)
        real_ids = dict(ids) | real_ids
        assert printed == with_real_ids(shown)
