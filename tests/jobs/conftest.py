from tests.http.conftest import service  # noqa: F401
from tests.runtime.conftest import background, called, gate, run_worker, start  # noqa: F401
