import pytest

from recall.capture.person import as_cue, asks_to_remember, standing_instructions


@pytest.mark.parametrize(
    ("prompt", "kind"),
    [
        ("no, we always use pnpm here", "convention"),
        ("No, we use pnpm, not npm.", "convention"),
        ("Please never push straight to main.", "convention"),
        ("From now on run the linter before each commit.", "convention"),
        ("we don’t mock the database in tests", "convention"),
        ("In this repo we keep migrations in plain SQL.", "convention"),
        ("Remember that staging deploys need the VPN.", "convention"),
        ("Remember to run the migrations before every deploy.", "convention"),
        ("We dropped the cache because it served stale prices.", "convention"),
        ("I prefer small commits over large ones.", "preference"),
    ],
)
def test_a_standing_instruction_is_kept_verbatim(prompt, kind):
    assert list(standing_instructions(prompt)) == [(prompt, kind)]


@pytest.mark.parametrize(
    "prompt",
    [
        "Never mind, fix the other test first.",
        "Why do we always use pnpm here?",
        "The upload hangs, never finishes and logs nothing.",
        "Always use the mock server for now.",
        "Remember to push when you are done.",
        "Use the blue button on the settings page.",
        'The guide says "be careful, always use tabs for indentation" somewhere.',
        "Summarise this:\nWe always deploy on Fridays in this repo.",
        "> We always deploy on Fridays in this repo.",
        "We always deploy on Fridays. " + "A long pasted handbook goes on. " * 40,
    ],
)
def test_requests_questions_and_pastes_set_no_rule(prompt):
    assert list(standing_instructions(prompt)) == []


def test_asking_to_remember_is_told_from_talk_of_remembering():
    assert asks_to_remember("Remember this: staging needs the VPN")
    assert asks_to_remember("Remember this. " + "It is a long story. " * 50)
    assert asks_to_remember("Good find. Can you remember that?")
    assert not asks_to_remember("Do you remember that bug? I don't remember the fix.")
    assert not asks_to_remember("Add a remember me checkbox")


def test_only_a_short_specific_prompt_is_a_cue():
    assert as_cue("websockets fail behind the staging proxy")
    assert not as_cue("yes, go on")
    assert not as_cue("websockets fail behind the staging proxy " * 9)
