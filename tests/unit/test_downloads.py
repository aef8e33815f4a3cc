"""Fetching models through huggingface_hub, from a hub on loopback."""

import io
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import folder_paths
import pytest
from huggingface_hub import constants

from boomvvt_core.cli.downloads import fetch
from boomvvt_core.errors import UserError
from boomvvt_core.host.model_files import DINOV2, SAM, TRACKER, ModelFile, path_of

VAE = ModelFile("vae", "maker/model", "split_files/vae/small.safetensors", 0.1)
WEIGHTS = b"weights"


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(self.path)
        self.send_response(200 if self.path == f"/{VAE.repo}/resolve/main/{VAE.path}" else 404)
        for name, value in {"ETag": '"abc"', "X-Repo-Commit": "0" * 40, "Content-Length": len(WEIGHTS)}.items():
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(WEIGHTS)


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked = []
        url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setitem(folder_paths.folder_names_and_paths, "vae", ([str(tmp_path / "vae")], {".safetensors"}))
        monkeypatch.setattr(folder_paths, "filename_list_cache", {})
        yield server
        server.shutdown()


def test_nothing_is_fetched_until_the_user_agrees(hub, monkeypatch, tmp_path):
    monkeypatch.setattr("sys.stdin", Terminal("\ny\n"))
    with pytest.raises(UserError, match="Nothing was downloaded"):
        fetch([VAE], agreed=False)
    assert not hub.asked

    path = tmp_path / "vae" / "small.safetensors"
    assert fetch([VAE], agreed=False) == {VAE: path}
    assert path.read_bytes() == WEIGHTS
    hub.asked.clear()
    assert fetch([VAE], agreed=False) == {VAE: path}
    assert not hub.asked


def test_failed_download_names_the_link_and_the_folder(hub):
    absent = ModelFile("vae", "maker/model", "absent.safetensors", 0.1)
    with pytest.raises(UserError, match=f"Fetch {absent.url} and save it as models/vae/absent.safetensors"):
        fetch([absent], agreed=True)


@pytest.mark.parametrize("file", [SAM, TRACKER, DINOV2], ids=lambda file: file.folder)
def test_a_helper_is_found_where_its_message_says_to_save_it(hub, monkeypatch, tmp_path, file):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(folder_paths, "models_dir", str(tmp_path / "models"))
    monkeypatch.setattr(folder_paths, "folder_names_and_paths", {"sams": ([], {".pth"})})  # as another pack has it
    with pytest.raises(UserError, match=r"save it as \S+ in ComfyUI") as refusal:
        path_of(file)
    path = tmp_path / str(refusal.value).split()[-3]
    assert path.name != "model.safetensors"
    path.parent.mkdir(parents=True)
    path.write_bytes(WEIGHTS)
    assert path_of(file) == path
