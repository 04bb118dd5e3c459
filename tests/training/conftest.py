import pytest

from maculamap.datasets.pairs import open_dataset
from maculamap.evaluation.stock import take_stock
from support import make_pairs


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    return make_pairs(tmp_path_factory.mktemp("pairs"))


@pytest.fixture(scope="session")
def stock(dataset):
    return take_stock(open_dataset(dataset).pairs())
