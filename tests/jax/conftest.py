import jax
import pytest

# JAX's own results on several ranks are the reference, and it takes this only before its first use.
jax.config.update("jax_num_cpu_devices", 4)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STEPC_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield
