import threading
import time

import pytest

from lawfit.web.launch import listen, make_server


@pytest.fixture(scope="session")
def site():
    """The address of a real server."""
    with listen(0) as listener:
        server = make_server()
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


@pytest.fixture
def endless(monkeypatch):
    """Make searches go on until they are stopped. Gives an Event for each, set at its end."""
    from lawfit.search import find

    ended = []

    def search(target, table, progress, **options):
        ended.append(done := threading.Event())
        seen = []
        found = find(target, table, progress=seen.append, **options | {"max_evaluations": 200})
        while not progress(seen[-1]):
            time.sleep(0.01)
        done.set()
        return found

    monkeypatch.setattr("lawfit.web.searches.find", search)
    return ended
