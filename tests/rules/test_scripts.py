import pytest

from tests.support.dsl import each, echo, parallel, script, when, workflow
from workflows.scripts import javascript

ABSENT = "fetch", "require", "tools"


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("return fetch('https://shop.example')", "fetch"),
        ("const reply = await fetch(state.url); return await reply.json()", "fetch"),
        ("const fs = require('fs'); return tools.http_get({})", "require tools"),
        ("return `${tools['echo']()}`", "tools"),
        ("const {echo} = tools; return {fetch}", "fetch tools"),
        ("const tools = []; return require /* it */ (tools)", "require"),
        ("return 'fetch(1)' + `tools.x` + /require()/.source // fetch()", ""),
        ("return {fetch: state.tools.map(String), require() {}, n: state.x?.fetch()}", ""),
        ("const tools = state.x; return tools.map((fetch) => fetch())", ""),
        ("return require(1); function require(n) { return n }", ""),
        ("const {a: [tools]} = state; try {} catch (fetch) { fetch() } return tools", ""),
        ("class A { #fetch() {} tools = 1; go() { this.#fetch() } }", ""),
        ("fetch: for (;;) { break fetch } return typeof require", ""),
        ("[].map((fetch) => fetch()); return f\\u0065tch()", "fetch"),
        ("tools = []; with (state) fetch(tools)", ""),
        ("return require(/* hashes */ `crypto`)", ""),
        ("return prefetch(tools_2, $require, 订单fetch)", ""),
    ],
)
def test_only_a_name_that_is_used_and_never_declared_counts(code, names):
    assert javascript.undeclared(code, ABSENT) == names.split()


@pytest.mark.parametrize(
    ("code", "use"),
    [
        ("return state.rows.map((row) => row.id)", "state.rows.map"),
        ("return state['rows']?.[0]", "state['rows']?.[0]"),
        ("return (state.rows || [])\n  .length", "(state.rows || []) .length"),
        ("for (const row of state.rows) console.log(row)", "of state.rows"),
        ("return [...state.rows]", "...state.rows"),
        ("const {rows: all} = state; return all[0]", "all[0]"),
        ("const s = state, all = s.rows; return [{}].map((all) => all.total)[0] + all.at(0)", "all.at"),
        ("// Not state.rows.map\nreturn state.rows.total + state.rows.length", "state.rows.length"),
        ("const all = state.rows ?? []\nreturn all.filter(Boolean)", "all.filter"),
        ("return state.rows.list.map(String).concat(state.other.map(String), state.rows_2[0])", None),
        ("for (const row of state.rows.list) return [...state.rows.list, {...state.rows}]", None),
        ("return 'state.rows.map' // state.rows[0]", None),
        ("return [].map((state) => state.rows.length)", None),
        ("const all = state.rows; return all.total ?? all.length", None),
        ("return state.other.state.rows.length + state.rows.total", None),
        ("state.rows = state.rows.list; return state.rows.length", None),
        ("return Array.isArray(state.rows) ? state.rows.length : 0", None),
        ("const all = state.rows\n  .list; return all.length", None),
        ("let all = state.rows; all = Object.values(all)[0]; return all.length", None),
        ("const all = state.rows; return [all.list].map((all) => all.length)", None),
    ],
)
def test_only_code_that_takes_the_variable_itself_for_an_array_counts(code, use):
    assert javascript.array_use(code, "rows") == use


def test_a_finding_gives_the_line_or_the_way_to_make_the_call(worded):
    assert "a: The script doesn't parse. Line 2: SyntaxError" in worded(script("a", "let a;\nreturn {{$.x}}"))
    assert "uses fetch, and" in worded(script("a", "return await fetch('x')"))
    assert "in a tool node" in worded(script("a", "return tools.echo()"))


def test_only_crypto_may_be_required(runs, worded):
    for code in "require('crypto').createHash", 'require( "node:crypto" )', "new URL(crypto.randomUUID())":
        assert not runs.validate(workflow(script("a", f"return {code}")))["errors"]
    assert "uses require, and" in worded(script("a", "return [require('crypto'), require('crypto-js')]"))
    assert "crypto.createHash" in worded(script("a", "return await crypto.subtle.digest('SHA-256', state.x)"))


def test_parsing_one_script_leaves_nothing_behind_for_the_next():
    escaping = "}); let once; function eval() {} function String() {} var JSON; (() => {"

    assert javascript.syntax_error(escaping) == javascript.syntax_error(escaping)
    assert javascript.syntax_error("return 1") is None
    assert "SyntaxError" in javascript.syntax_error("return (")


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("return `Total ${state.total}`", "total"),
        ("return [state['a'], state?.b, state ?. ['c'], {...state.订单}, state.d ?? 0]", "a b c d 订单"),
        ("const {a, b: other, c = f(1, x), d: {e}, ...rest} = state; return a", "a b c d"),
        ("const {\n  a, // b, c\n  d,\n} = state\nreturn Object.keys(state)", "a d"),
        ("const s = state; return s.total", "total"),
        ("// state.old\nreturn 'state.a' + /state.b/.source + state.c /* const {d} = state */", "c"),
        ("const {id} = state.order; const s = state\n  .order; return s.total + id", "order"),
        ("return order.state.code + mystate.x + $state.y + {state: 1}.state.z", ""),
        ("return ['NY'].map((state) => state.length)", ""),
        ("return state.codes.map((state) => state.length)", "codes"),
        ("const s = state, t = s; return t.a", "a"),
        ("let s = state; s = s.order; return s.a", ""),
        ("state = state.order; return state.a", ""),
        ("[state.a, {b: state.b}] = [1, {}]; state.c += 1; return state.a + state.b", "c"),
        ("eval('state.a = 1'); return state.a", ""),
        ("for (const {state} of []) return state.name", ""),
        ("const s = state; return [[]].map((s) => s.length)", ""),
        ("state.seen = []; state.n ??= 0; return state.seen.length + state.n", ""),
        ("for (const key of ['a']) state[key] = 1; return state.a", ""),
        ("Object.assign(state, {a: 1}); return state.a", ""),
        ("return state.hasOwnProperty('a') && state.toString() && state[String(1)]", ""),
        ("return state.isPrototypeOf({}) || state.toLocaleString()", ""),
        ("return state.a +", ""),
    ],
)
def test_only_what_code_surely_takes_from_the_state_is_looked_up(code, names):
    assert sorted(javascript.looked_up(code)) == names.split()


def test_a_script_that_reads_what_nothing_supplies_is_warned_of_and_still_runs(runs):
    dsl = workflow(script("sum", "return 3", "totals"), script("say", "return `Total ${state.total}`"))

    [warning] = runs.validate(dsl)["warnings"]

    assert (warning["rule"], warning["path"]) == ("V39", "nodes[1].config.code")
    assert warning["message"] == "say reads state.total, and nothing before it supplies that."
    assert warning["fix"].endswith("Did you mean totals?")
    assert runs.run(dsl, total=5).state["say"] == "Total 5"


READER = script("a", "const {x} = state; return x")
HOOK = {"type": "webhook", "config": {"path": "in", "authType": "token", "secret": "s", "inputVar": "x"}}


@pytest.mark.parametrize(
    ("dsl", "is_warned"),
    [
        (workflow(READER, echo("x")), True),
        (workflow(script("a", "return state.a")), True),
        (workflow(parallel("both", [echo("x")], [READER])), True),
        (workflow(when("if", "y", yes="x", no="a"), echo("x", then="END"), READER, inputs="y"), True),
        (workflow(each("loop", [echo("b")], itemsVar="y", itemVar="x"), READER, inputs="y"), True),
        (workflow(READER, inputs="x"), False),
        (workflow(READER, trigger=HOOK), False),
        (workflow(when("if", "y", yes="x", no="a"), echo("x"), READER, inputs="y"), False),
        (workflow(parallel("both", [echo("x")], [echo("b")]), READER), False),
        (workflow(each("loop", [READER], itemsVar="y", itemVar="x"), inputs="y"), False),
        (workflow(each("loop", [READER, echo("x")], times=2)), False),
        (workflow(each("loop", [echo("x")], times=2), READER), False),
        (workflow(echo("b", on_error="a", then="END"), script("a", "return state.b_error.message")), False),
    ],
)
def test_a_script_is_supplied_by_whatever_may_come_before_it(found, dsl, is_warned):
    assert found(dsl, "V39") == [("W", "a")] * is_warned
