import pytest
from installed import User, dev


@pytest.fixture
def user(tmp_path):
    return User(tmp_path)


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """Installed in one place, and moved to another."""
    folder = tmp_path_factory.mktemp("prefix")
    dev("install", folder / "first place")
    return (folder / "first place").rename(folder / "où ça")
