from collections.abc import Mapping

import pytest

from workflows.scripts import javascript
from workflows.scripts.javascript import ScriptError, syntax_error

LIMITS = {"timeout": 20, "memory_bytes": 64 << 20, "max_output_bytes": 1 << 20}


def run(code, state=None, **limits):
    return javascript.run(code, {} if state is None else state, **LIMITS | limits)


def failure(code, state=None, **limits):
    with pytest.raises(ScriptError) as caught:
        run(code, state, **limits)
    return caught.value


def test_a_script_reads_the_state_and_returns_json():
    assert run("return {sum: state.a + state.b}", {"a": 1, "b": 2}) == ({"sum": 3}, [])


@pytest.mark.parametrize("code", ["", "return", "return undefined", "// only a comment"])
def test_returning_nothing_is_null(code):
    assert run(code).value is None


@pytest.mark.parametrize(
    "value",
    [
        2**53 - 1,
        2**53,
        -(2**53) - 1,
        [10**40, "12345678901234567890", 0.12345678901234568, 1.2345678901234567e19, 1e300],
        {"z": 1, "a": {"y": None, "b": True}, "__proto__": {"x": 1}, "constructor": 1},
        "nul \0 emoji 🧾 lone \ud83d line \u2028\n end",
        {"\0\udc00": []},
    ],
    ids=ascii,
)
def test_a_value_survives_the_trip(value):
    assert repr(run("return state.value", {"value": value}).value) == repr(value)


def test_large_integers_are_bigints():
    result = run("return [typeof state.n, state.n + 1n, typeof state.m]", {"n": 2**64, "m": 7})
    assert result.value == ["bigint", 2**64 + 1, "number"]


def test_the_code_itself_may_hold_any_character():
    assert run("\ufeffreturn 'a\0🧾\ud83d'\r\n").value == "a\0🧾\ud83d"


def test_dates_instances_and_undefined_are_written_as_json_writes_them():
    code = "class Point { x = 1 }; return {at: new Date(0), p: new Point(), no: undefined, l: [undefined]}"
    assert run(code).value == {"at": "1970-01-01T00:00:00.000Z", "p": {"x": 1}, "l": [None]}


def test_an_object_may_appear_twice():
    assert run("const one = {n: 1n}; return [one, one]").value == [{"n": 1}, {"n": 1}]


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("return NaN", "result is NaN"),
        ("return {ok: {a: 1}, rows: [1, {total: 1 / 0}]}", "result.rows[1].total is Infinity"),
        ("return {'odd key': () => 1}", 'result["odd key"] is of type function'),
        ("return (async () => 1)()", "result is a Promise"),
        ("return {ids: new Set([1])}", "result.ids is of type Set"),
        ("return [new Date('soon')]", "result[0] is Invalid Date"),
        ("const a = {b: {}}; a.b.back = a; return a", "result.b.back refers back"),
    ],
)
def test_what_json_cannot_hold_is_an_error_that_says_where(code, words):
    error = failure(code)
    assert error.code == "WORKFLOW_SCRIPT_FAILED"
    assert words in error.message


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("return missing", "line 1: ReferenceError"),
        ("const a = 1;\r\nreturn state.order.id", "line 2: TypeError"),
        ("function f() {\n\n  throw new Error('no stock');\n}\nf()", "line 3: Error: no stock"),
        ("\nJSON.parse('{')", "line 2: SyntaxError"),
        ("let a;\nlet b = ;", "line 2: SyntaxError"),
        ("return {get a() {\nthrow new Error('late') }}", "line 2: Error: late"),
        ("throw {reason: 'no stock'}", '{"reason":"no stock"}'),
        ("throw null", "failed: null"),
        ("const f = () => f() + 1;\nf()", "line 1: RangeError"),
        ("const a = {}; a.a = a; throw a", "without a result"),
    ],
)
def test_an_error_gives_its_line_and_cause(code, words):
    error = failure(code)
    assert error.code == "WORKFLOW_SCRIPT_FAILED"
    assert words in error.message


@pytest.mark.parametrize(
    "code",
    [
        "while (true) {}",
        "for (;;) { new Promise(() => { while (true) {} }) }",
        "/(a+)+$/.test('a'.repeat(50) + 'b')",
    ],
)
def test_a_script_that_runs_on_is_stopped_and_keeps_its_log(code):
    error = failure(f"console.log('began'); {code}", timeout=0.3)
    assert (error.code, error.logs) == ("WORKFLOW_SCRIPT_TIMEOUT", ["began"])
    assert run("return 1").value == 1


@pytest.mark.parametrize(
    "code",
    [
        "const all = []; for (;;) all.push({n: all.length})",
        "globalThis.all = null; for (;;) all = {all}",
        "return 'x'.repeat(1e8).split('')",
        "return new Uint8Array(1e9).length",
    ],
)
def test_a_script_that_fills_its_memory_is_stopped(code):
    assert failure(code, memory_bytes=8 << 20).code == "WORKFLOW_SCRIPT_MEMORY"
    assert run("return 1").value == 1


def test_a_state_that_does_not_fit_is_a_memory_error():
    error = failure("return state.rows.length", {"rows": [{"n": 1}] * 50_000}, memory_bytes=1 << 20)
    assert error.code == "WORKFLOW_SCRIPT_MEMORY", error.message


def test_the_output_limit_counts_bytes():
    assert run("return 'é'.repeat(4)", max_output_bytes=10).value == "éééé"
    assert failure("return 'é'.repeat(5)", max_output_bytes=10).code == "LIMIT_EXCEEDED"


@pytest.mark.parametrize("depth", [300, 100_000])
def test_a_deeply_nested_result_is_refused(depth):
    assert (
        failure(f"let a = []; for (let i = 0; i < {depth}; i++) a = [a]; return a").code == "LIMIT_EXCEEDED"
    )


def test_the_console_is_captured():
    code = """console.log('a', 1, {b: [2n]}, null); console.warn('\\0'); console.info();
        console.error(new Error('e'), undefined)"""
    assert run(code).logs == ['a 1 {"b":[2]} null', "\0", "", "Error: e undefined"]


@pytest.mark.parametrize(
    "code", ["for (let i = 0; i < 1e4; i++) console.log()", "console.log('x'.repeat(1e6))"]
)
def test_a_long_log_is_cut_and_says_so(code):
    value, logs = run(f"{code}; console.log('after'); return 1")
    assert value == 1
    assert len("\n".join(logs)) < 17_000
    assert len(logs) <= 201
    assert "cut here" in logs[-1]


def test_nothing_is_left_for_the_next_script():
    run("globalThis.left = 1; Array.prototype.left = 1")
    assert run("return [typeof left, typeof [].left]").value == ["undefined", "undefined"]


def test_a_script_that_replaces_json_fails_alone():
    assert failure("JSON.stringify = () => 'not\\njson'; return 1").code == "WORKFLOW_SCRIPT_FAILED"
    assert run("return 1").value == 1


def test_there_is_no_way_out():
    names = ["fetch", "require", "process", "std", "os", "emit", "setTimeout"]
    code = "console.log(); return state.names.filter((name) => name in globalThis)"
    assert run(code, {"names": names}).value == []


def test_only_the_variables_that_the_code_names_are_touched():
    class Lazy(Mapping):
        def __getitem__(self, key):
            assert key != "huge"
            return {"a": 1}[key]

        def __iter__(self):
            raise AssertionError

        def __len__(self):
            raise AssertionError

    assert run("return [state.a, state.absent ?? 'none']", Lazy()).value == [1, "none"]


def test_other_uses_get_the_whole_state_in_order():
    assert run("return Object.keys(state)", {"b": 1, "a": 2}).value == ["b", "a"]


@pytest.mark.parametrize("code", ["return 1", "while (true) {}", "throw 1", "}); for (;;); (() => {", ""])
def test_checking_syntax_runs_nothing(code):
    assert syntax_error(code) is None


@pytest.mark.parametrize(
    ("code", "line"),
    [("let a;\nlet b = ;\nlet c", 2), ("if (a) {\n  b()\n", 2), ("await f()", 1), ("a\n}", 2)],
)
def test_a_syntax_error_gives_its_line(code, line):
    assert syntax_error(code).startswith(f"Line {line}: SyntaxError")


def test_code_nested_beyond_the_parser_is_a_syntax_error():
    assert syntax_error("return " + "[" * 100_000 + "]" * 100_000)
