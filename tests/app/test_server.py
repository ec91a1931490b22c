import json
import re
import socket
from http.client import HTTPConnection
from urllib.parse import quote

import pytest
from studies import command


def send(server, path, body=None, **headers):
    connection = HTTPConnection("127.0.0.1", server.port, timeout=120)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request("GET" if body is None else "POST", path, body, headers)
    response = connection.getresponse()
    answer = response.status, response.read().decode()
    connection.close()
    return answer


def secret(server):
    return re.search(r'"secret" content="(.+?)"', send(server, "/")[1])[1]


def ask(server, action, body, **headers):
    body = body if isinstance(body, bytes) else json.dumps(body)
    return json.loads(send(server, f"/api/{action}", body, X_Secret=secret(server), **headers)[1])


def test_only_the_apps_own_page_is_served(server):
    own = {"X_Secret": secret(server)}
    assert send(server, "/api/progress", "{}", Origin=server.address[:-1], **own)[0] == 200
    assert send(server, "/", Host=f"localhost:{server.port}")[0] == 200
    assert send(server, "/", Host=f"other.example:{server.port}")[0] == 403
    assert send(server, "/api/progress", "{}", Host="other.example", **own)[0] == 403
    for origin in ("http://other.example", "null", f"http://127.0.0.1:{server.port + 1}"):
        assert send(server, "/api/progress", "{}", Origin=origin, **own)[0] == 403
    for action in ("progress", "quit", "upload?name=a.csv"):
        assert send(server, f"/api/{action}", "{}")[0] == 403
        assert send(server, f"/api/{action}", "{}", X_Secret="wrong")[0] == 403
    assert send(server, "/results/wrong/report.html")[0] == 404
    assert send(server, "/assets/..%2Fserver.py")[0] == 404


@pytest.mark.parametrize("name", ["../../out.csv", "..\\..\\out.csv", "C:out.csv", "..", "NUL.csv"])
def test_an_upload_stays_in_its_folder(server, name):
    kept = ask(server, f"upload?name={quote(name)}", b"a,b\n1,2\n")["name"]
    assert kept in ("out.csv", "file", "_NUL.csv")
    assert [path.parent.name for path in server.temporary.rglob(kept)] == ["files"]


def test_a_file_over_the_limit_is_refused_unread(server):
    answer = ask(server, "upload?name=big.csv", b"", Content_Length=str(10**9))
    assert answer["problems"][0]["text"]["en"] == "big.csv is over the limit of 500 MB."


@pytest.mark.parametrize(
    "sections",
    [
        {"data": {"file": "PATH"}},
        {"data": {"regions": "PATH"}},
        {"data": {"regions": {"file": "PATH"}}},
        {"data": {"join": [{"file": "PATH"}]}},
        {"rating": {"new": {"file": "PATH"}}},
        {"mine": {"step": "deflate", "indices": "PATH"}},
        {"disparity": {"regions": "PATH"}},
        {"landcover": {"rasters": {"2020": ["PATH"]}}},
        {"landcover": {"legend": "PATH"}},
    ],
)
def test_a_study_can_name_no_file_but_the_uploads(server, tmp_path, sections):
    (private := tmp_path / "private.csv").write_text("a,b\n1,2\n")
    study = json.dumps(sections).replace("PATH", private.as_posix()).encode()
    refusal = f"The study needs {private.as_posix()}. Add that file first."
    for action in ("propose", "preview", "check", "run"):
        assert [each["text"]["en"] for each in ask(server, action, study)["problems"]] == [refusal]


def test_stopping_removes_the_temporary_files(own_server):
    ask(own_server, "upload?name=a.csv", b"a,b\n1,2\n")
    assert list(own_server.temporary.rglob("a.csv"))
    ask(own_server, "quit", {})
    assert own_server.process.wait(60) == 0
    assert list(own_server.temporary.iterdir()) == []


def test_a_port_in_use_gives_a_message():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = command("app", "--no-browser", "--port", taken.getsockname()[1])
    assert result.returncode == 2
    assert "Leave out --port" in result.stderr
