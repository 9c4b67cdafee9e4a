import gc
import tracemalloc

import pytest

from tests.javascript.test_scripts import failure, run
from workflows.scripts.javascript import names_read, paths_read


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("return 1", ""),
        ("return state.a + state?.b + state['c'] + state?.[\"d\"] + state\n  .e.f", "a b c d e"),
        ("return state.订单 + state.मूल्य + state.$a_1", "订单 मूल्य $a_1"),
        ("return `${state.a}` + [...state.b]", "a b"),
        ("return state.items.map((item) => item.n)", "items"),
        ("// Don't eval the state\nreturn state.a /* state */", "a"),
        ("return {state: state.address.state.name, label: 'state', test: /state'/}", "address"),
        ("return state.state + estate.x + state_2.y", "state"),
        ("return state.a + '\\u00e9'", "a"),
        ("const {a, b: other, 'c': third, ['d']: {e}, f = state.g} = state", "a b c d f g"),
        ("let a; ({a} = state); return (state).b + state[`c`] + state[0]", "a b c 0"),
        ("return state./* why */a + state.b\\u0062 + st\\u{61}te.c", "a bb c"),
        ("let n = 2; while (n --> state.a); return n", "a"),
        ("if (state.a) /state/.test(''); return state.b / state.c / 2", "a b c"),
        ("// state.a\rreturn state.b // state.c\u2028 + state.d", "b d"),
    ],
)
def test_the_variables_that_code_names_are_found(code, names):
    assert names_read(code) == frozenset(names.split())


@pytest.mark.parametrize(
    "code",
    [
        "return state",
        "return {state}",
        "return {...state}",
        "const {a, ...rest} = state",
        "const {[key]: a} = state",
        "const [a] = state",
        "return ({a} = state).b",
        "const s = state; return s.a",
        "var state; return state",
        "state = {}; return state.a",
        "return 'a' in state",
        "return state[state.key]",
        "return state['a' + 'b']",
        "return state['\\x61']",
        "return state.hasOwnProperty('a')",
        "return state.valueOf().a",
        "return (state.method)()",
        "return state.method?.()",
        "return state.tag`text`",
        "return st\\u0061te",
        "return \\u0065val('state.a')",
        "var eval; return eval('state.a')",
        "with (Math) return state.a",
        "var await = 8, g = 1; return await /state.a/ g",
        "yield = 8; g = 1; return yield /state.a/ g",
        "if (false) function state() {} return state.a",
        "return 1 <!-- state.a",
        "return state.a +",
        "return state.a }); (state => {",
        "return state.a + '\ud800'",
        "return eval('sta' + 'te.a')",
        "return `${state}`",
        "/'/.test(''); f(state); /'/",
        'return "state[\'" + state + "\']"',
        "return true ? state : 0",
    ],
)
def test_any_other_use_needs_the_whole_state(code):
    assert names_read(code) is None


@pytest.mark.parametrize(
    "code",
    [
        "return [{b: 0}].map((state) => state.b)[0] + state.a",
        "return [{b: 0}].map(state => state.b)[0] + state.a",
        "{ const state = {b: 0}; state.b } return state.a",
        "function f() { state = {}; { var state } return state.b } f(); return state.a",
        "function f(n = state.a) { var state = {}; return state.b ?? n } return f()",
        "for (const {state} of [{state: {}}]) state.b; return state.a",
        "for (let state = {}; state.b; ); return state.a",
        "try { throw {} } catch (state) { state.b } return state.a",
        "switch (state.a) { case 1: let state = {}; return state.b ?? 1 }",
        "return +Object.keys({[state.a](state) { return state.b }})[0]",
        "(function state() { return state.b })(); (class state { x = state.b }); return state.a",
        "class A { static { var state = {}; state.b } state = 0 } return state.a",
        "return (({[state.a]: n, m = 0, ...rest}) => n)({1: 1})",
        "state: for (;;) break state; return state.a",
    ],
)
def test_a_namesake_of_the_state_is_told_from_it(code):
    assert names_read(code) == {"a"}
    assert run(code, {"a": 1, "b": 2}).value == 1


@pytest.mark.parametrize(
    "code",
    ["return arguments[0].a", "return Function('return state.a')()", "return globalThis.eval('state')"],
)
def test_the_state_cannot_be_reached_without_naming_it(code):
    assert names_read(code) == frozenset()
    assert "ReferenceError" in failure(code).message


@pytest.mark.parametrize(
    ("code", "paths"),
    [
        ("return state.rows.list[0]?.['unit price']", [("rows", "list", 0, "unit price")]),
        ("return state.row.toString() + state.rows.list.map(String)", [("row",), ("rows", "list")]),
        ("return state.rows[state.n].id + state.rows[1e0].id", [("rows",), ("n",)]),
        ("const {row} = state, {id} = state.other.row", [("row",), ("other", "row")]),
    ],
)
def test_a_path_goes_as_far_as_its_keys_are_written_out(code, paths):
    assert list(paths_read(code)) == paths


@pytest.mark.parametrize(
    ("before", "after"),
    [("[", "]"), ("(", ")"), ("a=>", ""), ("{let b;state.a;", "}"), ("1+", ""), ("", ".b")],
)
def test_depth_is_no_obstacle(before, after):
    assert names_read(before * 10_000 + "state.a" + after * 10_000) == {"a"}


@pytest.mark.parametrize(
    "code",
    ["return state.a" + "/**/" * 60_000 + "+ 1", "/* " * 80_000, "state.a;" * 40_000],
    ids=["comments that the lexer rereads", "unclosed comments", "too long"],
)
def test_code_that_is_too_costly_to_parse_needs_the_whole_state(code):
    assert names_read(code) is None
    assert names_read(f"return state.b + {len(code)}") == {"b"}


def test_depth_and_breadth_together_are_no_obstacle():
    assert names_read("(" * 60_000 + "[" + "state," * 20_000 + "]" + ")" * 60_000) is None


def test_a_name_may_straddle_the_pieces_that_the_parser_is_fed():
    assert names_read("".join(f"state.订单{'号' * n};" for n in range(200))) == {
        "订单" + "号" * n for n in range(200)
    }


def test_parsing_keeps_no_copy_of_the_code():
    code = f"return state.a + '{'x' * 200_000}'"
    names_read("return 'The parser is loaded.'")
    tracemalloc.start()
    try:
        assert names_read(code) == {"a"}
        gc.collect()
        kept = tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(True, "*/javascript/*")])
    finally:
        tracemalloc.stop()
    assert sum(trace.size for trace in kept.traces) < 20_000
