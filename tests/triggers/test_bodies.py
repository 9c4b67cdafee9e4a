"""A delivery reaches its run whole, or is refused with the cause."""

import gzip
import json
import zlib
from urllib.parse import urlencode

import pytest

from tests.triggers.support import FORM, TOKEN, deliver, from_github, hook, run_of, started

MULTIPART = "multipart/form-data; boundary=b"


def part(name, content, *headers, more=b""):
    lines = [b'Content-Disposition: form-data; name="%s"%s' % (name, more), *headers]
    return b"--b\r\n" + b"\r\n".join(lines) + b"\r\n\r\n" + content + b"\r\n"


def form(*parts):
    return b"".join(parts) + b"--b--\r\n"


def file(name, content, media_type=""):
    return {"filename": name, "contentType": media_type, "base64": content}


@pytest.fixture
def payload(runs):
    runs.publish(hook())
    return lambda *request, **more: run_of(runs, deliver(*request, **more)).state["input"]


def test_text_is_read_in_the_charset_that_is_named_for_it_as_browsers_read_it(payload):
    latin = b"Content-Type: text/plain; charset=ISO-8859-1"
    for body, media_type, expected in [
        (form(part(b"a", b"caf\xe9", latin), part(b"b", "名".encode())), MULTIPART, {"a": "café", "b": "名"}),
        (form(part(b"a", b"caf\xe9")), MULTIPART + "; charset=latin1", {"a": "café"}),
        (
            form(part(b"_charset_", b"gbk"), part(b"a", b"\xc3\xfb")),
            MULTIPART,
            {"_charset_": "gbk", "a": "名"},
        ),
        (b"a=%80+5&_charset_=windows-1252", FORM, {"a": "€ 5", "_charset_": "windows-1252"}),
        (b"a=%83e&%83A=1", FORM + "; charset=shift_jis", {"a": "テ", "ア": "1"}),
        (b'{"a": "\x80"}', "application/json; charset=iso-8859-1", {"a": "€"}),
        ("朱镕基".encode("gbk"), "text/plain; charset=gb2312", {"raw": "朱镕基"}),
        (b"\xc3\xfb", "text/plain; charset=x-gbk", {"raw": "名"}),
        ('["名"]'.encode("utf-16"), "application/json", ["名"]),
        ('["名"]'.encode("utf-32"), "application/json; charset=utf-32", ["名"]),
        ("\ufffd".encode(), "text/plain", {"raw": "\ufffd"}),
    ]:
        assert payload(body, media_type=media_type) == expected


def test_every_part_of_a_form_arrives(payload):
    body = form(
        part(b"a", b"1"),
        part(b"a", b"\xff", b"Content-Type: image/png", more=b'; filename="C:\\dir\\x.png"'),
        part(b"a", b"2"),
        part(b"dots", b"hi", more=b'; filename=".."'),
        part(b"named", b"", more=b"; filename=x; filename*=UTF-8''%E5%90%8D.txt"),
        part(b"none", b"", more=b'; filename=""'),
        part(b"coded", b"aG\r\nk=", b"Content-Transfer-Encoding: base64"),
        part(b"quoted", b"caf=C3=A9", b"Content-Transfer-Encoding: quoted-printable"),
    )

    assert payload(body, media_type=MULTIPART) == {
        "a": ["1", file("x.png", "/w==", "image/png"), "2"],
        "dots": file("..", "aGk="),
        "named": file("名.txt", ""),
        "none": "",
        "coded": "hi",
        "quoted": "café",
    }


def test_a_body_that_would_lose_something_is_refused_with_the_cause(runs):
    runs.publish(hook())
    for body, media_type, words in [
        (form(part(b"city", b"K\xf6ln")), MULTIPART, "field city is not utf-8 text"),
        (form(part(b"a", b"1", more=b'; filename="K\xf6ln"')), MULTIPART, "header failed to decode"),
        (part(b"amount", b"125000")[:-5], MULTIPART, "closing boundary"),
        (part(b"amount", b"125000") + b"--b\r\n", MULTIPART, "closing boundary"),
        (form(part(b"a", b"1"), b"--b\r\nContent-Type: text/plain\r\n\r\n2\r\n"), MULTIPART, "Disposition"),
        (form(part(b"a", b"a!b", b"Content-Transfer-Encoding: base64")), MULTIPART, "base64"),
        (b"city=K%F6ln", FORM, "field city is not utf-8 text"),
        (b'{"amount": 125', FORM, "not valid JSON"),
        ("é".encode(), "text/plain; charset=us-ascii", "not us-ascii text"),
        (b"\x81", "text/plain; charset=gbk", "not gbk text"),
        (gzip.compress(b"{}"), "application/json", "Content-Encoding"),
    ]:
        reply = deliver(body, media_type=media_type)
        assert (reply.status, words in reply.msg) == (400, True), reply
    assert started() == []


def test_a_compressed_body_is_unpacked(payload):
    for coding, body in [
        ("gzip", gzip.compress(b"[1, 2]")),
        ("X-GZIP", gzip.compress(b"[1,") + gzip.compress(b" 2]")),
        ("deflate", zlib.compress(b"[1, 2]")),
        ("identity", b"[1, 2]"),
    ]:
        assert payload(body, TOKEN | {"Content-Encoding": coding}) == [1, 2]


def test_a_compressed_body_that_is_broken_or_too_large_is_refused_with_the_cause(runs):
    runs.publish(hook())
    whole = gzip.compress(b"125000")
    for coding, body, status, words in [
        ("gzip", whole[:-4], 400, "not whole gzip"),
        ("gzip", whole + b"more", 400, "not whole gzip"),
        ("gzip", b"125000", 400, "not whole gzip"),
        ("gzip", gzip.compress(b" " * 2**21), 413, "once unpacked"),
        ("br", b"x", 415, "Content-Encoding br"),
    ]:
        reply = deliver(body, TOKEN | {"Content-Encoding": coding})
        assert (reply.status, words in reply.msg) == (status, True), reply
    assert started() == []


def test_a_compressed_body_may_be_signed_before_or_after_it_was_packed(runs):
    runs.publish(hook(authType="github"))
    packed = gzip.compress(b"[1]")

    def status(signed):
        return deliver(packed, from_github(signed) | {"Content-Encoding": "gzip"}).status

    assert [status(packed), status(b"[1]"), status(b"[2]")] == [202, 202, 401]


def test_githubs_form_encoding_gives_the_json_and_its_ping_starts_no_run(runs):
    runs.publish(hook(authType="github", filter=[{"var": "input.action", "op": "eq", "value": "opened"}]))
    event = {"action": "opened", "title": "R&D +1 名"}
    body = urlencode({"payload": json.dumps(event)}).encode()

    ping = deliver(body, from_github(body, "ping"), media_type=FORM).ok()
    assert (ping["executionId"], "ping" in ping["reason"], started()) == (None, True, [])

    assert run_of(runs, deliver(body, from_github(body), media_type=FORM)).state == {"input": event}
    assert "not valid JSON" in deliver(b"payload=%7B", from_github(b"payload=%7B"), media_type=FORM).msg


def test_a_field_named_payload_stays_as_it_is_unless_it_is_githubs_form(runs, payload):
    runs.publish(hook(id="hub", path="hub", authType="github"))
    body = b'{"payload": "[1]"}'

    assert payload(b"payload=[1]", media_type=FORM) == {"payload": "[1]"}
    assert payload(body, from_github(body), path="hub") == {"payload": "[1]"}
