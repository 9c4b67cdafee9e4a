from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import CommandError
from django.db import transaction
from django.utils.translation import gettext as _

from agent_platform.llm.models import LanguageModel
from agent_platform.tenancy.commands import PlatformCommand, from_environment, tenant_named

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
        model.base_url = model.trusted_url = base_url
        model.provider_model, model.kind = options["model"].strip(), options["kind"] or model.kind
        try:
            model.full_clean(exclude=["trusted_url", "secret"])
        except ValidationError as error:
            causes = [
                f"{_OPTION_OF.get(field, field)}: {text[0]}" for field, text in error.message_dict.items()
            ]
            raise CommandError(" ".join(causes)) from None
        with transaction.atomic():
            if options["api_key_env"]:
                model.set_api_key(from_environment(options["api_key_env"]))
            model.save()
        self.stdout.write(message % {"name": name, "id": model.pk})
