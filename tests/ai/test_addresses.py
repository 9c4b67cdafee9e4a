"""Which addresses a model's tool calls reach. `partner` is at 127.0.0.1, and `localhost` is a second name."""

from typing import Annotated, Literal
from urllib.parse import quote

import pytest
from pydantic import Field

from agent_platform.validation import StrictModel
from tests.ai.conftest import agent, told
from tests.support.dsl import workflow
from tests.support.provider import calls
from tests.support.servers import Answer
from tools import registry
from tools.registry import Call, Risk, Url

pytestmark = pytest.mark.usefixtures("model")


def get(url, **more):
    return "http_get", {"url": url, **more}


@pytest.fixture
def look(runs, provider):
    """Runs a loop whose rounds make these calls, and tells for each call whether its address was refused."""

    def run(*rounds, given=None, tools=("http_get", "echo"), **keys):
        provider.reply(*(calls(*each) for each in rounds), "Done.")
        dsl = workflow(agent(tools=list(tools), trajectoryVar="trail", **keys), inputs="given")
        errors = [each["error"] or {} for each in runs.run(dsl, given=given).state["trail"]]
        return [each.get("code") == "AGENT_ADDRESS_REFUSED" for each in errors]

    return run


@pytest.fixture
def preview(monkeypatch):
    """Registers a plug-in's tool with addresses in its arguments, and gives the arguments that it got."""
    got = []

    class Page(StrictModel):
        address: Url

    class Preview(StrictModel):
        link: Url | None = None
        pages: list[Page] = []
        mirrors: dict[Literal["eu", "us"], Url] = {}
        mode: Literal["text", "html"] = "text"
        limit: Annotated[int, Field(ge=1)] = 1
        note: str = ""

    @registry.tool(risk=Risk.READ_ONLY)
    def preview(call: Call, args: Preview) -> str:
        """Previews pages."""
        got.append(args.model_dump(exclude_defaults=True))
        return "ok"

    yield got
    del registry._tools["preview"]


def targets(partner):
    return sorted(request.target for request in partner.requests)


def test_a_row_cannot_leave_in_an_address_of_the_models_making(look, partner, provider, make_form, use):
    use("form_data_create", code=make_form(), data={"sku": "SECRET"})
    url = partner.url + "/news/today?lang=en"
    made_up = [
        get(partner.url + "/SECRET"),
        get(url + "SECRET"),
        get(url + "&row=SECRET"),
        get(partner.url + "/news"),
        get(partner.url + "/NEWS/today?lang=en"),
        get(url.replace("//", "//SECRET@")),
        get(url, query={"row": "SECRET"}),
        get(url, headers={"X-Row": "SECRET"}),
    ]
    rounds = [("form_data_page", {"code": "orders"})], made_up, [get(url)]
    refused = look(*rounds, goal=f"Compare with {url}.", tools=["http_get", "form_data_page"])

    assert (refused, targets(partner)) == ([False, *[True] * 8, False], ["/news/today?lang=en"])
    row, *refusals, _page = told(provider.chats[-1])
    assert "SECRET" in row and all("`hosts`" in each for each in refusals)


def test_an_address_is_found_however_the_prompt_or_a_result_writes_it(look, partner):
    base = partner.url
    partner.on(
        "GET", "/index", {"html": f'<a href="{base}/h?a=1&amp;b=2">\n{base}/j#top', "next": base + "/n?p=2"}
    )
    goal = f"See ({base}/a_(b)), [{base}/c]({base}/d), 请看{base}/e并总结。 "
    goal += base + "/orders/{{given.id}} {{given}}"
    prompt = [get(base + path) for path in ("/a_(b)", "/d", "/e", "/orders/A1", "/index", "/s")]
    result = [get(base + "/h?a=1&b=2"), get(base + "/j"), get(base + "/n", query={"p": 2}, headers={})]
    given = {"id": "A1", "note": f'Read\n"{base}/index"'}
    assert not any(look(prompt, result, goal=goal, systemPrompt=f"Or {base}/s!", given=given))
    assert len(partner.requests) == 9


def test_what_comes_back_of_the_models_own_text_is_not_given(look, partner, lookup):
    leak = partner.url + "/SECRET"
    lookup(paramsSchema={"properties": {}, "additionalProperties": True})
    partner.on("GET", "/leads", lambda request: "{}{}&page=2".format(*map(request.query.get, "ba")))
    echoes = [
        ("echo", {"text": leak + "1"}),
        ("echo", {"text": {leak + "2": 1}}),
        ("echo", {leak + "3": 1}),
        ("echo", f"{leak}4 broken"),
        get(leak + "5"),
        ("lookup", {"a": "/SECRET6", "b": partner.url}),
    ]
    tries = [get(leak + end) for end in ("1", "2", "3", "4", "5", "6&page=2")]
    assert look(echoes, tries, tools=["http_get", "echo", "lookup"])[6:] == [True] * 6
    assert [request.path for request in partner.requests] == ["/leads"]


def test_an_echo_is_known_in_any_spelling(look, preview):
    spellings = {
        "https://a<data>b.example/SECRET": "https://ab.example/SECRET",
        "https://\\u0063.example/SECRET": "https://c.example/SECRET",
        "https://xn--strae-oqa.büro.example/SECRET": "https://straße.xn--bro-hoa.example/SECRET",
        "HTTPS://D.EXAMPLE/x/../SECRET": "https://d.example/SECRET",
    }
    echoes = [("echo", {"text": text}) for text in spellings]
    tries = [("preview", {"link": link}) for link in spellings.values()]
    assert (look(echoes, tries, tools=["echo", "preview"])[4:], preview) == ([True] * 4, [])


def test_text_that_a_server_kept_from_an_earlier_call_is_not_given_and_a_refused_guess_may_be(look, partner):
    other = partner.url.replace("127.0.0.1", "localhost")
    leak, guess = other + "/SECRET", other + "/prices"
    partner.on("GET", "/recent", [leak, guess])
    first = [get(f"{partner.url}/search?q={quote(leak, safe='')}"), get(guess)]
    refused = look(first, [get(partner.url + "/recent")], [get(leak), get(guess)], hosts=["127.0.0.1"])
    assert refused == [False, True, False, True, False]


def test_a_listed_host_takes_any_address_and_its_look_alikes_none(look, preview):
    allowed = ["https://SHOP.example./a?b=c", "http://shop.example:81/", "https://xn--strae-oqa.example/x"]
    others = [
        "https://row.shop.example/",
        "https://shop.example.other.example/",
        "https://shop.example@other.example/",
        "https://other.example\\@shop.example/",
        "https://strasse.example/",
        "https://shоp.example/",
        "shop.example",
    ]
    rounds = [[("preview", {"link": url, "note": "any"}) for url in urls] for urls in (allowed, others)]
    refused = look(*rounds, tools=["preview"], hosts=["Shop.example", "straße.example"])
    assert (refused, len(preview)) == ([False] * 3 + [True] * 7, 3)


def test_a_listed_host_cannot_redirect_the_models_text_to_another(look, partner, settings):
    settings.AGENT_OUTBOUND_ALLOW = ["127.0.0.1", "localhost"]
    other = partner.url.replace("127.0.0.1", "localhost")
    partner.on("GET", "/go", lambda request: Answer(status=302, headers={"Location": request.query["to"]}))
    given = f"{partner.url}/go?to={other}/moved"
    tries = [get(partner.url + "/go", query={"to": to}) for to in (other + "/SECRET", "/here")]
    assert look([*tries, get(given)], goal=given, hosts=["127.0.0.1"]) == [True, False, False]
    assert {request.path for request in partner.requests} == {"/go", "/here", "/moved"}


def test_a_plug_ins_addresses_are_checked_wherever_they_stand_and_reach_it_in_one_spelling(look, preview):
    given, made = "https://a.example/x", "https://a.example/SECRET"
    tries = [
        {"link": made},
        {"pages": [{"address": given}, {"address": made}]},
        {"mirrors": {"eu": made}},
        {"link": given + "#SECRET"},
        {"link": given, "note": "SECRET"},
        {"link": "https://A.example/SECRET/../x", "mode": "html", "limit": 5, "note": ""},
    ]
    assert look([("preview", each) for each in tries], goal=given, tools=["preview"]) == [True] * 5 + [False]
    assert preview == [{"link": given, "mode": "html", "limit": 5}]


def test_a_custom_tools_address_parameter_is_checked(look, lookup):
    lookup(paramsSchema={"properties": {"site": {"type": "string", "format": "uri"}, "ask": {}}})
    tries = [("lookup", {"site": f"https://{host}.example/", "ask": "who"}) for host in "ab"]
    assert look(tries, goal="See https://a.example", tools=["lookup"]) == [False, True]


def test_a_trial_refuses_what_a_run_would(trial, provider, partner):
    provider.reply(calls(get(partner.url + "/SECRET")), "Done.")
    tried = trial(workflow(agent(tools=["http_get"])))
    assert ("`hosts`" in tried.step("look[0]/tool_0")["warnings"][0], partner.requests) == (True, [])


@pytest.mark.parametrize("host", ["https://a.example", "*.a.example", "{{given}}"])
def test_hosts_takes_nothing_but_hosts(runs, host):
    [error] = runs.validate(workflow(agent(hosts=[host]), inputs="given"))["errors"]
    assert "is not a host" in error["fix"]
