"""Fixtures that the tests of the Python package share."""

import pytest

import streetgrid
from harness import start_server
from python_support import BlockingAsyncClient


@pytest.fixture(scope="module")
def address():
    with start_server() as server:
        yield server.address


@pytest.fixture(params=[streetgrid.Client, BlockingAsyncClient])
def client_class(request):
    return request.param


@pytest.fixture
def client(client_class, address):
    with client_class(address) as client:
        yield client
