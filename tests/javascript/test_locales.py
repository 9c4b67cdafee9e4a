"""The expected texts are those that V8 gives."""

import pytest

from tests.javascript.test_scripts import failure, run

EVE = "new Date('2026-12-31T23:30:00Z')"
TOKYO = "timeZone: 'Asia/Tokyo'"


@pytest.mark.parametrize(
    ("call", "text"),
    [
        ("toLocaleString()", "12/31/2026, 11:30:00 PM"),
        (f"toLocaleDateString('en-US', {{{TOKYO}}})", "1/1/2027"),
        (f"toLocaleString('en-GB', {{{TOKYO}}})", "01/01/2027, 08:30:00"),
        (f"toLocaleDateString('en-CA', {{{TOKYO}}})", "2027-01-01"),
        (f"toLocaleString('sv-SE', {{{TOKYO}}})", "2027-01-01 08:30:00"),
        (f"toLocaleString('ja-JP', {{{TOKYO}, dateStyle: 'full'}})", "2027年1月1日金曜日"),
        ("toLocaleString('zh-CN', {timeZone: 'asia/shanghai', hour12: false})", "2027/1/1 07:30:00"),
        (
            "toLocaleDateString('de-DE', {weekday: 'long', month: 'long', day: '2-digit'})",
            "Donnerstag, 31. Dezember",
        ),
        ("toLocaleString('default', {month: 'long'})", "December"),
        ("toLocaleTimeString('en-US', {timeZone: 'Europe/Berlin', hour12: false})", "00:30:00"),
        ("toLocaleTimeString('en-GB', {timeStyle: 'short', hour12: true})", "11:30 pm"),
        ("toLocaleTimeString([], {hour: '2-digit', minute: '2-digit', timeZone: '+05:30'})", "05:00 AM"),
        ("toLocaleTimeString('en', {timeZone: 'America/New_York', timeZoneName: 'short'})", "6:30:00 PM EST"),
        ("toLocaleString(['xx', 'en-TH'])", "12/31/2026, 11:30:00 PM"),
        # This zone is younger than ICU's copy of the rules.
        ("toLocaleTimeString('sv', {timeZone: 'America/Coyhaique'})", "20:30:00"),
    ],
)
def test_a_date_is_written_for_its_locale_and_zone(call, text):
    assert run(f"return {EVE}.{call}").value == text


@pytest.mark.parametrize(
    ("code", "value"),
    [
        (
            "[-1, 0].map((ms) => new Date(Date.UTC(2026, 2, 8, 7) + ms)"
            ".toLocaleTimeString('sv', {timeZone: 'America/New_York'}))",
            ["01:59:59", "03:00:00"],
        ),
        ("new Date(1001).toLocaleString('en', {second: 'numeric', fractionalSecondDigits: 3})", "1.001"),
        ("new Date('1500-03-01').toLocaleDateString('sv')", "1500-03-01"),
        ("new Date('soon').toLocaleString()", "Invalid Date"),
        (
            f"new Intl.DateTimeFormat('en-GB', {{{TOKYO}}}).formatToParts({EVE})"
            ".map((p) => p.type + p.value)",
            ["day01", "literal/", "month01", "literal/", "year2027"],
        ),
        ("Intl.DateTimeFormat().resolvedOptions().timeZone", "UTC"),
        ("(1234567.8915).toLocaleString()", "1,234,567.892"),
        ("(1234.5).toLocaleString('de-DE', {style: 'currency', currency: 'EUR'})", "1.234,50\xa0€"),
        ("(1234.5).toLocaleString('ja-JP', {style: 'currency', currency: 'JPY'})", "￥1,235"),
        ("(1.005).toLocaleString('en', {minimumFractionDigits: 2, maximumFractionDigits: 2})", "1.01"),
        ("(0.256).toLocaleString('en', {style: 'percent'})", "26%"),
        ("(123456).toLocaleString('zh-CN', {notation: 'compact'})", "12万"),
        ("(7).toLocaleString('en', {minimumIntegerDigits: 4, useGrouping: false})", "0007"),
        ("(2n ** 64n).toLocaleString('de')", "18.446.744.073.709.551.616"),
        (
            "['12345678901234567.89', -0].map(Intl.NumberFormat('en').format)",
            ["12,345,678,901,234,567.89", "-0"],
        ),
        (
            "Intl.NumberFormat('en').formatToParts(-1000.5).map((p) => p.type + p.value)",
            ["minusSign-", "integer1", "group,", "integer000", "decimal.", "fraction5"],
        ),
        (f"[1234.5, null, {EVE}].toLocaleString('de', {{{TOKYO}}})", "1.234,5,,1.1.2027, 08:30:00"),
        ("new Float64Array([1234.5]).toLocaleString('de')", "1.234,5"),
        ("['i\\0\\ud800'.toLocaleUpperCase('tr'), 'I'.toLocaleLowerCase('tr')]", ["İ\0\ud800", "ı"]),
        ("['b', 'Z', 'ä', 'A', 'a'].sort((a, b) => a.localeCompare(b))", ["a", "A", "ä", "b", "Z"]),
        ("['de', 'sv'].map((locale) => 'ä'.localeCompare('z', locale))", [-1, 1]),
        ("[true, false].map((numeric) => 'a2'.localeCompare('a10', undefined, {numeric}))", [-1, 1]),
        ("[{sensitivity: 'base'}, {}].map((options) => 'É'.localeCompare('e', 'en', options))", [0, 1]),
        ("['张', '王', '李'].sort(new Intl.Collator('zh-CN').compare)", ["李", "王", "张"]),
        ("'a\\0b'.localeCompare('a\\0a')", 1),
    ],
)
def test_the_locale_methods_and_intl_honour_their_arguments(code, value):
    assert run(f"return {code}").value == value


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (f"{EVE}.toLocaleString('en', {{timeZone: 'Tokyo'}})", "RangeError: 'Tokyo' is not a time zone"),
        (f"{EVE}.toLocaleString('en_US')", "'en_US' is not a locale"),
        (f"{EVE}.toLocaleString('xx')", "The locale 'xx' is unknown"),
        (f"{EVE}.toLocaleString('en', {{month: 'full'}})", "month cannot be 'full'. Choose from: narrow"),
        (f"{EVE}.toLocaleString('en', {{dateStyle: 'long', day: 'numeric'}})", "cannot be combined with day"),
        (f"{EVE}.toLocaleString('zh', {{calendar: 'chinese'}})", "calendar cannot be 'chinese'"),
        ("(1).toLocaleString('en', {style: 'currency'})", "TypeError: The style 'currency' needs"),
        ("(1).toLocaleString('en', {maximumFractionDigits: -1})", "from 0 to 100"),
        ("new Intl.RelativeTimeFormat('en')", "Intl.RelativeTimeFormat is not available"),
        (f"{EVE}['to' + 'LocaleDateString']('de')", "Write the name"),
        ("[1000n]['to' + 'LocaleString']()", "Write the name"),
    ],
)
def test_what_cannot_be_honoured_is_an_error_on_its_line(code, words):
    message = failure(f"\nreturn {code}").message
    assert "at line 2" in message
    assert words in message


def test_a_script_can_catch_such_an_error():
    assert run("try { (1).toLocaleString('?') } catch (error) { return error instanceof RangeError }").value
