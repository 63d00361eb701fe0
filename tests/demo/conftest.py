import pytest
import torch


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """Tests share the cores, and torch's threads crawl when one has to wait for a core."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)
