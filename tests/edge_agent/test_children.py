import errno
import socket
import subprocess

from edge_agent import children
from edge_agent.site import Site
from tests.rig import answers, wait_for


def test_the_page_outlasts_a_failed_start_and_a_taken_port(tmp_path, monkeypatch, caplog):
    def short_of_memory(*_, **__):
        monkeypatch.setattr(subprocess, "Popen", popen)
        raise OSError(errno.ENOMEM, "no memory")

    popen = subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", short_of_memory)
    monkeypatch.setattr(children, "_PAGE_RETRY_S", 0.05)
    page = children.page_child(tmp_path)
    try:
        with socket.create_server(("127.0.0.1", 0)) as taken:
            port = taken.getsockname()[1]
            Site.create(tmp_path, page=f"127.0.0.1:{port}").close()
            page.start()
            wait_for(lambda: "The page ended with status 1" in caplog.text)
        wait_for(lambda: answers(port))
    finally:
        page.stop()
    assert "The page could not start" in caplog.text
    assert not answers(port)
