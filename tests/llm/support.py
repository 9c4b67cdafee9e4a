from datetime import UTC, datetime
from decimal import Decimal

import pytest

from agent_platform.llm.calls import ModelError
from agent_platform.llm.models import LanguageModel, ModelPrice, UsageLog

KEY = "sk-0123456789abcdef"


def failure(ask, **options):
    with pytest.raises(ModelError) as caught:
        ask(**options)
    return caught.value


def change(model, **fields):
    LanguageModel.rows.of(model.tenant_id).filter(pk=model.pk).update(**fields)


def add(model, name, **fields):
    row = LanguageModel(
        **{"tenant": model.tenant, "name": name, "base_url": model.base_url, "provider_model": name, **fields}
    )
    row.save()
    return row


def logged(model, *fields):
    rows = UsageLog.rows.of(model.tenant_id).order_by("pk")
    return list(rows.values_list(*fields, flat=len(fields) == 1))


def price(model, input_price, output_price, since="2000-01-01"):
    ModelPrice(
        tenant=model.tenant,
        model=model,
        input_price=Decimal(input_price),
        output_price=Decimal(output_price),
        effective_time=datetime.fromisoformat(since).replace(tzinfo=UTC),
    ).save()
