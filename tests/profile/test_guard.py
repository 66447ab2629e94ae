"""By default nothing leaves the process. Every address here is a server that the test itself started."""

import socket
import sys

import pytest


@pytest.fixture(scope="module")
def datagrams():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.setblocking(False)
        yield receiver


@pytest.fixture(scope="module")
def guarded(airflow, new_project, dag_file, server, datagrams, tmp_path_factory):
    libraries = tmp_path_factory.mktemp("libraries")
    (libraries / "asks_version.py").write_text("import subprocess\nVERSION = subprocess.getoutput('echo v7')\n")
    (libraries / "stubborn.py").write_text(
        "import socket, time\n"
        "def fetch(address):\n"
        "    while True:\n"
        "        try:\n"
        "            return socket.create_connection(address)\n"
        "        except OSError:\n"
        "            time.sleep(60)\n"
    )
    address = server.server_address
    project = new_project(
        airflow[1],
        {
            "dags/flagged.py": dag_file(f"""
                import requests, time
                response = requests.get("{server.url}?token=hunter2")
                response.raise_for_status()
                assert response.status_code == 200
                for region, zone in response.json()["regions"]:
                    time.sleep(0.01)
            """),
            "dags/suppressed.py": dag_file(f"""
                import json, requests, urllib.request
                first = requests.get("{server.url}").json()["a"]  # dagcheck: ignore[DAG105] accepted
                with urllib.request.urlopen("{server.url}") as reply:  # dagcheck: ignore[DAG105] accepted
                    second = json.load(reply)["b"]
            """),
            "dags/threaded.py": dag_file(f"""
                import concurrent.futures, urllib.request
                with concurrent.futures.ThreadPoolExecutor() as pool:
                    pool.submit(urllib.request.urlopen, "{server.url}").result()
            """),
            "dags/retries.py": dag_file(f"import stubborn\nstubborn.fetch({address})"),
            "dags/datagram.py": dag_file(f"""
                import socket
                socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", {datagrams.getsockname()})
            """),
            "dags/processes.py": dag_file("""
                import os, subprocess
                commit = subprocess.check_output(["touch", "ran-1"]).decode().strip()
                assert os.system("PASSWORD=hunter2 touch ran-2") == 0
                subprocess.Popen(["touch", "ran-3"]).wait()
            """),
            "dags/kept_on_a_class.py": dag_file("""
                import os, time
                class Tools:
                    wait, run = time.sleep, os.system
                Tools().wait(0)
                Tools().run("touch ran-4")
            """),
            "dags/library_process.py": dag_file("import asks_version", name="asks_version.VERSION"),
            "dags/cannot_go_on.py": dag_file(f"""
                import requests
                def region():
                    return requests.get("{server.url}").text
                chosen = region()
                if chosen not in ("north", "south"):
                    raise ValueError("no such region")
            """),
            "plugins/eager.py": f"import urllib.request\nurllib.request.urlopen('{server.url}')",
        },
    )
    if sys.platform == "linux":
        native = f"""
            import ctypes, os, socket, struct
            libc = ctypes.CDLL(None, use_errno=True)
            where = struct.pack("H", socket.AF_INET) + struct.pack("!H4s8x", {address[1]}, bytes([127, 0, 0, 1]))
            if libc.connect(libc.socket(socket.AF_INET, socket.SOCK_STREAM, 0), where, 16):
                raise RuntimeError(os.strerror(ctypes.get_errno()))
        """
        project.write({"dags/native.py": dag_file(native)})
    return project.profile(env={"PYTHONPATH": str(libraries)})


def test_nothing_reaches_a_server(guarded, server, datagrams):
    assert server.connections == 0
    with pytest.raises(BlockingIOError):
        datagrams.recv(1)
    blocked = {each["path"] for each in guarded.data["intercepted"] if each["kind"] == "network"}
    assert blocked >= {f"dags/{name}.py" for name in ("flagged", "suppressed", "threaded", "retries", "datagram")}
    assert "hunter2" not in guarded.output


def test_a_blocked_call_is_counted_and_the_rest_is_still_measured(guarded):
    blocked = guarded.measured("dags/flagged.py", "requests.get")
    assert (blocked["status"], blocked["calls"], blocked["seconds"]) == ("blocked", 1, None)
    assert guarded.measured("dags/flagged.py", "time.sleep")["status"] == "confirmed"
    for name in ("flagged", "suppressed", "processes", "kept_on_a_class"):
        assert (guarded.files[name]["status"], len(guarded.files[name]["dags"])) == ("ok", 1)


def test_a_file_that_cannot_go_on_is_stopped_and_not_failed(guarded):
    for name in ("cannot_go_on", "retries"):
        assert (guarded.files[name]["status"], guarded.files[name]["error"]) == ("stopped", None)
    assert guarded.files["cannot_go_on"]["stopped"] == "ValueError: no such region"
    assert guarded.status == 1


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can refuse a native connection")
def test_native_code_is_refused_too(guarded):
    assert guarded.data["profile"]["guard"] == "kernel"
    assert guarded.files["native"]["status"] == "stopped"


def test_the_project_starts_no_process_but_a_library_may_as_it_loads(guarded):
    assert sum(each["calls"] for each in guarded.data["intercepted"] if each["kind"] == "process") == 4
    assert not list(guarded.project.root.glob("ran-*"))
    assert guarded.files["library_process"]["dags"] == ["v7"]


def test_no_airflow_home_or_bytecode_is_written(guarded):
    root = guarded.project.root
    assert not root.with_name(f"{root.name}-home").exists()
    assert not list(root.rglob("__pycache__"))
