import hashlib
import hmac
from base64 import b64encode
from uuid import UUID

import psutil
import pytest

from tests.javascript.test_pool import children
from tests.javascript.test_scripts import failure, run
from workflows.scripts.javascript import pool

TEXT = "nul \0 门 🧾 lone \ud83d"
BYTES = "nul \0 门 🧾 lone \ufffd".encode()


@pytest.mark.parametrize("crypto", ["crypto", "require('crypto')", "require('node:crypto')"])
@pytest.mark.parametrize("name", ["md5", "sha1", "SHA-256", "sha512"])
def test_a_hash_covers_the_whole_text_as_utf_8(crypto, name):
    code = f"return {crypto}.createHash('{name}').update(state.text).update('ff', 'hex').digest('hex')"
    assert run(code, {"text": TEXT}).value == hashlib.new(name.replace("-", ""), BYTES + b"\xff").hexdigest()


def test_one_hmac_can_be_the_key_of_the_next():
    code = """const {createHmac} = require('crypto');
        const key = createHmac('sha256', Buffer.from('AP8=', 'base64')).update(state.text).digest();
        const bytes = new Uint8Array([9, 1, 2]).subarray(1);
        return createHmac('sha1', key).update(bytes).digest().toString('base64')"""
    expected = hmac.digest(hmac.digest(b"\0\xff", BYTES, "sha256"), b"\1\2", "sha1")
    assert run(code, {"text": TEXT}).value == b64encode(expected).decode()


def test_random_ids_differ():
    first, second = run("return [crypto.randomUUID(), crypto.randomUUID()]").value
    assert first != second
    assert UUID(first).version == 4


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("[...new TextEncoder().encode(state.text)]", list(BYTES)),
        ("new TextDecoder().decode(new TextEncoder().encode('\\ufeff' + state.text))", BYTES.decode()),
        ("new TextDecoder('latin1').decode(new Uint8Array([128, 233]))", "€é"),
        (
            "((decoder) => [[240, 159], [167, 190], [255]]"
            ".map((bytes) => decoder.decode(new Uint8Array(bytes), {stream: true})))(new TextDecoder())",
            ["", "🧾", "\ufffd"],
        ),
        ("Buffer.from(state.text).toString('base64')", b64encode(BYTES).decode()),
        (
            "new URL('../é?q=a\\0b', 'HTTPS://Straße.example:443/x/y/')",
            "https://xn--strae-oqa.example/x/%C3%A9?q=a%00b",
        ),
        ("[...new URL('http://h/?a=1+2&b=%zz&a').searchParams]", [["a", "1 2"], ["b", "%zz"], ["a", ""]]),
        (
            "`${new URLSearchParams({note: 'R&D +1', 门: '~\\ud83d'})}`",
            "note=R%26D+%2B1&%E9%97%A8=%7E%EF%BF%BD",
        ),
        ("[URL.canParse('/x'), URL.canParse('/x', 'http://h')]", [False, True]),
    ],
)
def test_text_and_urls_are_encoded_as_browsers_encode_them(code, value):
    assert run(f"return {code}", {"text": TEXT}).value == value


def test_a_url_and_its_search_params_follow_each_other():
    code = """const url = new URL('http://h/?a=1&b=2&a=3#top'), params = url.searchParams;
        params.set('a', 'x y');
        url.port = 81;
        const before = url.href;
        url.search = 'c=4';
        return [before, params.get('c'), params.has('a')]"""
    assert run(code).value == ["http://h:81/?a=x+y&b=2#top", "4", False]


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("crypto.createHash('crc32')", "'crc32' is not a hash. Choose from: md5"),
        ("crypto.createHash('md5').update({})", "Expected a string or bytes, and got object"),
        ("crypto.createHmac('sha256', state.absent)", "and got undefined"),
        ("crypto.createHash('md5').digest('base32')", "The encoding 'base32' is unknown"),
        ("crypto.subtle.digest('SHA-256')", "Use crypto.createHash"),
        ("require('fs')", "only 'crypto'"),
        ("Buffer.from('xyz', 'hex')", "SyntaxError"),
        ("new TextDecoder('utf-8', {fatal: true}).decode(new Uint8Array([255]))", "not utf-8"),
        ("new URL('example.com')", "TypeError: Invalid URL: 'example.com'"),
    ],
)
def test_bad_input_is_an_error_on_its_line(code, words):
    message = failure(f"\nreturn {code}").message
    assert "at line 2" in message
    assert words in message


@pytest.mark.parametrize("code", ["crypto.randomBytes(5e6)", "'ß'.repeat(3e6).toLocaleUpperCase()"])
def test_the_memory_limit_holds_for_what_python_computes(code):
    assert failure(f"return {code}.length", memory_bytes=8 << 20).code == "WORKFLOW_SCRIPT_MEMORY"


def test_the_time_limit_holds_too():
    code = "for (;;) try { crypto.createHash('sha512').update('x').digest() } catch {}"
    assert failure(code, timeout=0.2).code == "WORKFLOW_SCRIPT_TIMEOUT"


def test_libraries_are_loaded_only_for_a_script_that_names_them_and_open_no_way_out():
    def has_icu(process):
        return any("icu" in mapped.path for mapped in process.memory_maps())

    pool._end_idle()
    run("return 1")
    assert [has_icu(process) for process in children()] == [False]
    assert run("return [typeof Intl, typeof callPython]").value == ["object", "undefined"]
    (process,) = children()
    assert has_icu(process)
    assert process.rlimit(psutil.RLIMIT_NOFILE) == (3, 3)
