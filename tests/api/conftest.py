import pytest


@pytest.fixture(autouse=True)
def sample_routes(settings):
    settings.ROOT_URLCONF = "tests.api.routes"
