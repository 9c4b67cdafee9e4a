import pytest

from workflows.scripts.javascript import names_read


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
        "const {a} = state",
        "return 'a' in state",
        "return state[state.key]",
        "return state['a' + 'b']",
        "return state['\\x61']",
        "return state.hasOwnProperty('a')",
        "return state.valueOf().a",
        "return state./* why */a",
        "return state.a\\u0062",
        "return st\\u0061te.a",
        "return eval('sta' + 'te.a')",
        "return `${state}`",
        "/'/.test(''); f(state); /'/",
        'return "state[\'" + state + "\']"',
        "return true ? state : 0",
    ],
)
def test_any_other_use_needs_the_whole_state(code):
    assert names_read(code) is None
