import pytest

from maculamap.datasets.cache import cache_dataset
from maculamap.datasets.pairs import open_dataset
from support import make_pairs


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    return make_pairs(tmp_path_factory.mktemp("pairs"))


@pytest.fixture(scope="session")
def cached(dataset):
    return cache_dataset(open_dataset(dataset).pairs())
