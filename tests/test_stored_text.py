import pytest
from django.utils import translation
from django.utils.translation import gettext

from agent_platform.stored_text import translated


def doubt():
    facts = {"method": "POST", "url": "https://pay.example/v1.2", "cause": gettext("the time ran out")}
    cause = gettext("%(method)s %(url)s was sent, and got no answer: %(cause)s.") % facts
    return gettext("It is not known whether this step's write happened. %(cause)s") % {"cause": cause}


def refusal(body="The run has been deleted."):
    facts = {"method": "POST", "url": "https://pay.example/", "status": 409, "body": body}
    return gettext("%(method)s %(url)s answered %(status)d: %(body)s") % facts


def failed_undo():
    cause = f"each[0]/pay#undo: {gettext('The step left no undo of its own.')} (AGENT_TOOL_NO_UNDO)"
    then = gettext("Then an undo failed. %(cause)s") % {"cause": cause}
    return f"ship: {refusal('100% %(url)s')} (OUTBOUND_STATUS) {then}"


@pytest.mark.parametrize("worded", [doubt, refusal, failed_undo])
@pytest.mark.parametrize("stored_in", ["en", "zh-hans"])
@pytest.mark.parametrize("read_in", ["en", "zh-hans"])
def test_a_stored_text_reads_as_if_it_had_been_worded_for_its_reader(worded, stored_in, read_in):
    with translation.override(stored_in):
        stored = worded()
    with translation.override(read_in):
        assert translated(stored) == worded()
        assert translated(stored).isascii() == (read_in == "en")


@pytest.mark.parametrize(
    "text", ["", "Failed", "3 to 5", "note: out of stock (SOLD_OUT)", "库存不足。", ". " * 5000]
)
@pytest.mark.parametrize("language", ["en", "zh-hans"])
def test_text_that_is_not_ours_stays_as_it_is(text, language):
    with translation.override(language):
        assert translated(text) == text
