import pytest

from evstudio.devices.rigs.virtual.board import VERSIONS


@pytest.fixture(params=VERSIONS)
def version(request):
    return request.param
