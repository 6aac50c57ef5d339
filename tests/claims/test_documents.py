import pytest

from recall.claims.documents import says

GUIDE = """# Working here
Tests need a running
**Redis**. Never use `npm`.

- The API listens on port 8080
- Deploys need the VPN
"""


@pytest.mark.parametrize(
    "claim",
    ["Tests need a running Redis.", "never use npm", "Deploys need the VPN. Never use npm."],
)
def test_the_same_sentences_are_found_through_markup(claim):
    assert says(GUIDE, claim)
    assert says(GUIDE.replace("\n", "\r\n"), claim)


@pytest.mark.parametrize(
    "claim", ["Use npm.", "The API listens on port 9090.", "Never use npm. It is slow.", "..."]
)
def test_a_claim_that_differs_or_says_more_is_not(claim):
    assert not says(GUIDE, claim)
