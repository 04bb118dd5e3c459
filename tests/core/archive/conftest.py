import pytest

from archives import made_up_archives


@pytest.fixture
def start():
    with made_up_archives() as start:
        yield start
