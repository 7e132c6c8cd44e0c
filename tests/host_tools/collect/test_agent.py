import trackway
from edge_agent.spreading import on_cores
from tests.edge_agent.gateway.bench import fixes
from tests.host_tools.collect.network import published
from tests.rig import answers, wait_for


def test_a_running_agent_is_collected_by_address_and_by_folder(
    gateways, run, start, archive, tmp_path
):
    north, _ = gateways
    north.send(north.add("collar", "tracker"), fixes(50))
    (north.path / "site.toml").write_text('page = "127.0.0.1:0"\ntrust_clock = "never"\n')
    agent = start("agent", north.path)
    port = agent.page_port()
    run("collect", f"http://127.0.0.1:{port}/", "--into", archive)
    run("collect", north.path, "--into", tmp_path / "other")
    assert trackway.read(north.path).spread is map
    agent.popen.terminate()
    agent.popen.wait()

    assert trackway.read(north.path).spread is on_cores
    assert trackway.read(archive).sizes() == {"collar": 50}
    assert published(archive) == published(tmp_path / "other")
    wait_for(lambda: not answers(port))
    said = run("collect", f"127.0.0.1:{port}", "--into", archive, exit_code=2).stderr
    assert "The connection failed" in said
