import gc

import pytest

from maculamap_app.runtime.startup import loading


def test_garbage_is_collected_again_after_an_import_fails():
    with pytest.raises(ImportError), loading():
        raise ImportError
    assert (gc.isenabled(), gc.get_freeze_count()) == (True, 0)
