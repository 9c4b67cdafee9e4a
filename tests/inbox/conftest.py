import pytest
from django.test import Client

from tests.support.mail import mailbox  # noqa: F401
from tests.support.runs import Run, work
from tools.approvals import deployment
from workflows.definitions import operations as definitions
from workflows.engine import lifecycle


@pytest.fixture
def visit():
    """`visit(user)` is a browser in which they have logged in."""

    def logged_in(user, **options):
        client = Client(**options)
        client.force_login(user)
        return client

    return logged_in


@pytest.fixture
def unattended(runs, owner):
    """Runs a published workflow as a trigger would."""

    def run(code="job", user=owner, *, and_work=True, **given):
        definition = definitions.effective(owner.tenant_id, code)
        execution = lifecycle.start(user.identity(), definition, given, headless=True)
        if and_work:
            work()
        return Run(runs.client, execution.pk)

    return run


@pytest.fixture
def purchase(owner, teammate):
    """An approval process in which the owner decides, and then the teammate."""
    steps = [{"name": "Manager", "users": ["owner"]}, {"name": "Finance", "users": ["teammate"]}]
    process = {"key": "purchase", "name": "Purchase request", "steps": steps}
    deployment.deploy(owner.identity(), deployment.NewProcess.model_validate(process))
    return "purchase"
