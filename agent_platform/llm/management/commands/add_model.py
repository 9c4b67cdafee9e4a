from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import CommandError
from django.utils.translation import gettext as _

from agent_platform.llm.models import LanguageModel
from agent_platform.resources import protection
from agent_platform.tenancy.commands import PlatformCommand, from_environment, tenant_named
from agent_platform.tenancy.identity import Identity

_OPTION_OF = {"base_url": "--base-url", "provider_model": "--model", "name": "--name"}


class Command(PlatformCommand):
    help = "Registers a model on an OpenAI-compatible server, or updates the one with that name."

    def add_arguments(self, parser: Any) -> None:
        parser.add_argument("--tenant", metavar="CODE", help=_("May be left out where there is only one."))
        parser.add_argument("--base-url", required=True, metavar="URL", help=_("It usually ends in /v1."))
        parser.add_argument("--model", required=True, metavar="NAME", help=_("The provider's name for it."))
        parser.add_argument("--name", help=_("What workflows call it. Without this, the provider's name."))
        parser.add_argument("--kind", choices=LanguageModel.Kind.values)
        parser.add_argument(
            "--api-key-env", metavar="VAR", help=_("The environment variable that holds the API key.")
        )
        parser.add_argument(
            "--header",
            action="append",
            default=[],
            metavar="'NAME: VALUE'",
            help=_("An extra header for each request. Repeat it for more. They replace all the stored ones."),
        )
        parser.add_argument(
            "--header-env",
            action="append",
            default=[],
            metavar="NAME=VAR",
            help=_("An extra header whose value, such as a credential, is in an environment variable."),
        )

    def handle(self, *args: Any, **options: Any) -> None:
        tenant = tenant_named(options["tenant"])
        name, base_url = (options["name"] or options["model"]).strip(), options["base_url"].strip()
        model = LanguageModel.rows.of(tenant.pk).filter(name=name).first()
        message = _("Updated %(name)s (id %(id)d).") if model else _("Added %(name)s (id %(id)d).")
        model = model or LanguageModel(tenant=tenant, name=name)
        if model.secret_id and model.base_url != base_url and not options["api_key_env"]:
            raise CommandError(
                _("%(name)s has a key for another URL. Give --api-key-env again, or another --name.")
                % {"name": name}
            )
        headers = _headers(options["header"], options["header_env"])
        if model.headers_secret_id and model.base_url != base_url and not headers:
            raise CommandError(
                _("%(name)s has extra headers for another URL. Give them again, or another --name.")
                % {"name": name}
            )
        model.base_url = model.trusted_url = base_url
        model.provider_model, model.kind = options["model"].strip(), options["kind"] or model.kind
        try:
            model.full_clean(exclude=["trusted_url", "secret", "headers_secret"])
        except ValidationError as error:
            causes = [
                f"{_OPTION_OF.get(field, field)}: {text[0]}" for field, text in error.message_dict.items()
            ]
            raise CommandError(" ".join(causes)) from None
        with protection.saving(Identity.operator(tenant.pk), model):
            if options["api_key_env"]:
                model.set_api_key(from_environment(options["api_key_env"]))
            if headers:
                model.set_extra_headers(headers)
            model.save()
        self.stdout.write(message % {"name": name, "id": model.pk})


def _headers(written: list[str], in_environment: list[str]) -> dict[str, str]:
    if not all(":" in each for each in written) or not all("=" in each for each in in_environment):
        raise CommandError(_("Give a header as --header 'NAME: VALUE', or as --header-env NAME=VAR."))
    variables = (each.split("=", 1) for each in in_environment)
    headers = dict(each.split(":", 1) for each in written)
    return headers | {name: from_environment(variable) for name, variable in variables}
