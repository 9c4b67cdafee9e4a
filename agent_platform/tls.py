"""Reads how DATABASE_URL, REDIS_URL and EMAIL_URL ask for TLS, and has each library verify its server.

Left to themselves, the libraries ignore spellings that aren't theirs, fall back to plain text, or accept any
certificate. Here a URL that asks for TLS gets the certificate and the host name checked, or stops the start.
"""

import re
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from django.core.exceptions import ImproperlyConfigured

from agent_platform.env import env

# An option's name without its case, its punctuation and the words that only say that it is about TLS.
_ABOUT_TLS = re.compile(r"(?:email)?(?:use|require|start)?(?:ssl|tls)|^secure$|^verify(?=servercert)")
_SWITCHES = {"", "mode", "enabled"}
_CHECKS = {"certreqs", "checkhostname", "verify", "verifycert", "verifyidentity", "verifyservercert"}
_CHECKS |= {"servercertificate", "accept"}
_FILES = {
    **dict.fromkeys(("ca", "cacerts", "cafile", "rootcert"), "ca"),
    **dict.fromkeys(("cert", "certfile"), "cert"),
    **dict.fromkeys(("key", "keyfile"), "key"),
}
_ON = {"", "1", "true", "on", "yes", "require", "required", "certrequired", "strict"}
_ON |= {"verifyca", "verifyfull", "verifyidentity"}
_OFF = {"0", "false", "off", "no", "disable", "disabled"}
_UNDECIDED = {"prefer", "preferred"}


@dataclass
class _TlsOptions:
    """The options about TLS that a URL has."""

    url: str
    """The URL without those options."""
    switches: dict[str, bool] = field(default_factory=dict)
    """Whether each option, or the scheme, turns TLS on or off."""
    files: dict[str, str] = field(default_factory=dict)
    """`ca`, and the client's `cert` and `key`."""

    @property
    def is_on(self) -> bool:
        return any(self.switches.values())


def database(url: str) -> dict[str, Any]:
    """Return Django's settings for the database."""
    asked = _read("DATABASE_URL", url)
    config = env.db_url_config(asked.url)
    options = config.setdefault("OPTIONS", {})
    if asked.is_on:
        # MySQL's client, unlike MariaDB's, doesn't fall back on the system's authorities.
        system = ssl.get_default_verify_paths()
        roots = {} if "ca" in asked.files else {"ca": system.cafile, "capath": system.capath}
        # Under any weaker mode, MariaDB's client goes on in plain text where the server offers no TLS.
        options["ssl_mode"] = "VERIFY_IDENTITY"
        options["ssl"] = {name: path for name, path in (roots | asked.files).items() if path}
    elif asked.switches:
        options["ssl_mode"] = "DISABLED"
    return config


def redis_url(url: str) -> str:
    """Return the URL in the one spelling under which both redis-py and Celery verify the server."""
    asked = _read("REDIS_URL", url, "rediss")
    if not asked.is_on:
        return asked.url
    parts = urlsplit(asked.url)
    if parts.scheme not in ("redis", "rediss"):
        raise ImproperlyConfigured("REDIS_URL asks for TLS, so it must begin with rediss://.")
    names = {"ca": "ssl_ca_certs", "cert": "ssl_certfile", "key": "ssl_keyfile"}
    options = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}
    options |= {names[name]: path for name, path in asked.files.items()}
    query = "&".join(filter(None, [parts.query, urlencode(options)]))
    return parts._replace(scheme="rediss", query=query).geturl()


def email(url: str) -> dict[str, Any]:
    """Return Django's mail settings, and EMAIL_SSL_CAFILE for `agent_platform.smtp`."""
    asked = _read("EMAIL_URL", url, "smtps", "smtp+tls", "smtp+ssl")
    config = env.email_url_config(asked.url)
    if asked.is_on:
        says_ssl = any(name.endswith("ssl") for name, is_on in asked.switches.items() if is_on)
        from_the_start = says_ssl or config["EMAIL_PORT"] == 465
        config |= {"EMAIL_USE_SSL": from_the_start, "EMAIL_USE_TLS": not from_the_start}
        config |= {f"EMAIL_SSL_{name.upper()}FILE": path for name, path in asked.files.items()}
        if config["EMAIL_BACKEND"].endswith("smtp.EmailBackend"):
            config["EMAIL_BACKEND"] = "agent_platform.smtp.EmailBackend"
    return config


def _read(setting: str, url: str, *secure_schemes: str) -> _TlsOptions:
    address, _mark, query = url.partition("?")
    asked, others = _TlsOptions(address), []
    if (scheme := address.partition(":")[0].lower()) in secure_schemes:
        asked.switches[scheme] = True
    for pair in filter(None, query.split("&")):
        [(key, value)] = parse_qsl(pair, keep_blank_values=True)
        name, is_about_tls = _ABOUT_TLS.subn("", _bare(key))
        if not is_about_tls:
            others.append(pair)
        elif name in _FILES:
            if not Path(value).is_file():
                raise ImproperlyConfigured(f"{key} in {setting} must name a PEM file, and {value!r} is none.")
            asked.files[_FILES[name]] = value
            asked.switches[_bare(key)] = True
        elif name in _SWITCHES | _CHECKS and _bare(value) in _ON:
            asked.switches[_bare(key)] = True
        elif name in _SWITCHES and _bare(value) in _OFF:
            asked.switches[_bare(key)] = False
        elif not (name in _SWITCHES and _bare(value) in _UNDECIDED):
            raise ImproperlyConfigured(
                f"{setting} cannot take this {key}: TLS always verifies the server's certificate and name. "
                "Ask for it with ssl_mode=REQUIRED, and name a private authority with ssl_ca=FILE."
            )
    if others:
        asked.url += "?" + "&".join(others)
    return asked


def _bare(text: str) -> str:
    return re.sub("[^a-z0-9]", "", text.lower())
