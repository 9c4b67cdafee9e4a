"""Keeps a model's tool calls to the addresses that it was given, and to the hosts listed for it.

Whatever a model has read, it can write into a request. So the rule is about all of the request: only a
listed host gets text of the model's own, and it cannot pass that on by a redirect.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import httpx2
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError, listing
from agent_platform.guards import outbound
from agent_platform.json_schema.keywords import subschemas
from agent_platform.llm.replies import Messages
from agent_platform.tenancy.hosts import canonical_host
from tools.http.given_addresses import REFUSED, given_addresses, parsed, rejoined
from tools.registry import Tool

Schema = dict[str, Any]

_ADDRESS_FORMATS = ("uri", "iri", "url")


@dataclass(frozen=True)
class Reach:
    """The addresses that a model's tool calls may use in one round."""

    conversation: Messages
    """The messages that the model had been shown when it asked for the calls."""
    hosts: Collection[str] = ()

    @cached_property
    def given(self) -> set[httpx2.URL]:
        return given_addresses(self.conversation)

    @contextmanager
    def checking(self, tool: Tool, args: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """Yield the normalised arguments, or raise for a forbidden address. Make the call in the block."""
        if not _takes_address(subschemas(tool.args_schema)):
            yield args
            return
        found = _Arguments(tool.args_schema)
        args = found.read(rejoined(args, self.given), [tool.args_schema])
        adds_text = found.has_free_text and not tool.has_fixed_server
        made_up = [url for url in found.addresses if adds_text or url not in self.given]
        for url in made_up:
            if not self._is_listed(url):
                raise self._refusal(
                    _("A given address is read as it stands, so send no query, header or other text.")
                    if url in self.given
                    else _("The model was not given this address. Use one exactly as it was given.")
                )
        with outbound.redirects_checked_by(self._check_redirect) if made_up else nullcontext():
            yield args

    def _check_redirect(self, url: httpx2.URL) -> None:
        if not self._is_listed(url):
            raise self._refusal(_("The address redirects to %(host)s.") % {"host": url.host})

    def _is_listed(self, url: httpx2.URL | None) -> bool:
        return url is not None and canonical_host(url.raw_host.decode()) in self.hosts

    def _refusal(self, cause: str) -> PlatformError:
        message = _(
            "%(cause)s A model may make up requests only to the `hosts` of its node or agent: %(hosts)s."
        )
        facts = {"cause": cause, "hosts": listing(self.hosts) if self.hosts else _("none")}
        return PlatformError(REFUSED, message % facts, status=403)


@dataclass
class _Arguments:
    """Collects the addresses and the free text in a call's arguments, by walking them beside their schema."""

    root: Schema
    addresses: list[httpx2.URL | None] = field(default_factory=list)
    """None stands for text that is not a plain address."""
    has_free_text: bool = False
    """Whether the arguments hold other text, or a key, that the schema doesn't list."""

    def read(self, value: Any, schemas: list[Any]) -> Any:
        """Return the value with each address normalised, which leaves no room for hidden text."""
        forms = self._forms(schemas)
        if isinstance(value, dict):
            return {key: self.read(item, self._of_key(forms, key)) for key, item in value.items()}
        if isinstance(value, list):
            items = [each for form in forms for each in (form.get("items"), *form.get("prefixItems", ()))]
            return [self.read(item, items) for item in value]
        if not isinstance(value, str) or not value:
            return value
        if _takes_address(forms):
            self.addresses.append(url := parsed(value))
            return str(url)
        if not any(
            value in (form.get("default"), form.get("const"), *form.get("enum", ())) for form in forms
        ):
            self.has_free_text = True
        return value

    def _of_key(self, forms: list[Schema], key: str) -> list[Any]:
        if named := [form["properties"][key] for form in forms if key in form.get("properties", {})]:
            return named
        self.has_free_text = True
        patterned = [each for form in forms for each in form.get("patternProperties", {}).values()]
        return [*patterned, *(form.get("additionalProperties") for form in forms)]

    def _forms(self, schemas: list[Any]) -> list[Schema]:
        """List these schemas, and all that they refer to or are combined from."""
        pending, forms = list(schemas), dict[int, Schema]()
        for form in pending:
            if isinstance(form, dict) and id(form) not in forms:
                forms[id(form)] = form
                pending += [each for key in ("anyOf", "oneOf", "allOf") for each in form.get(key, ())]
                name = form.get("$ref", "").rpartition("/")[2]
                pending += [self.root.get(key, {}).get(name) for key in ("$defs", "definitions")]
        return list(forms.values())


def _takes_address(schemas: list[Schema]) -> bool:
    return any(each.get("format") in _ADDRESS_FORMATS for each in schemas)
