"""Real servers for the tests of remote caches and execution. Each runs on 127.0.0.1 for as long as its `with`."""
import contextlib
import os
import socket
import subprocess
import time
from pathlib import Path

from harness import installed, tool

PASSWORD = "s3cret-w0rd"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def running(words, port, folder, **options):
    """The process, with its `port` and `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "log", "w") as log:
        process = subprocess.Popen([str(word) for word in words], stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                   cwd=folder, **options)
    try:
        deadline = time.monotonic() + 180
        while not is_listening(port):
            assert process.poll() is None and time.monotonic() < deadline, (folder / "log").read_text()
            time.sleep(0.02)
        process.port, process.folder = port, folder
        yield process
    finally:
        process.kill()
        process.wait()


def certificate(folder, name="IP:127.0.0.1"):
    """A self-signed certificate and its key."""
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run([tool("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj", "/CN=test", "-addext", f"subjectAltName={name}", "-keyout", "key.pem", "-out", "cert.pem"],
                   cwd=folder, check=True, capture_output=True)
    return folder / "cert.pem", folder / "key.pem"


def redis(folder, *options, tls=None):
    # One program is both the checker and the server, by its name. The server's own package would start a service.
    port = free_port()
    ports = ["--port", port] if not tls else [
        "--port", 0, "--tls-port", port, "--tls-cert-file", tls[0], "--tls-key-file", tls[1],
        "--tls-auth-clients", "no"]
    return running(["redis-server", "--bind", "127.0.0.1", "--save", "", *ports, *options], port, folder,
                   executable=tool("redis-check-rdb").resolve())


def nginx(folder, location="dav_methods PUT MKCOL;", tls=None):
    """By default a WebDAV server, which keeps its files in FOLDER/root."""
    port = free_port()
    (folder / "root").mkdir(parents=True)
    listen = f" ssl http2; ssl_certificate {tls[0]}; ssl_certificate_key {tls[1]}" if tls else ""
    paths = " ".join(f"{kind}_temp_path {folder}/{kind};" for kind in "client_body proxy fastcgi uwsgi scgi".split())
    (folder / "nginx.conf").write_text(f"""
        {"user root;" if os.geteuid() == 0 else ""} daemon off; master_process off; pid {folder}/pid; events {{}}
        http {{ access_log {folder}/access.log; {paths} client_max_body_size 0;
                server {{ listen 127.0.0.1:{port}{listen}; root {folder}/root; location / {{ {location} }} }} }}""")
    return running([installed("nginx") / "bin/nginx", "-e", "stderr", "-c", folder / "nginx.conf"], port, folder)


@contextlib.contextmanager
def minio(folder):
    """With the bucket `team`, for the user `builder`."""
    port = free_port()
    (folder / "data/team").mkdir(parents=True)
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "MINIO_UPDATE": "off", "MINIO_BROWSER": "off",
           "MINIO_ROOT_USER": "builder", "MINIO_ROOT_PASSWORD": PASSWORD}
    words = [installed("minio") / "bin/minio", "server", "--address", f"127.0.0.1:{port}", folder / "data"]
    with running(words, port, folder, env=env) as process:
        while "Docs:" not in (folder / "log").read_text():
            assert process.poll() is None, (folder / "log").read_text()
            time.sleep(0.05)
        yield process


def worker(folder):
    """Bazel's RemoteWorker: a cache and an executor of API version 2.0."""
    port = free_port()
    (folder / "cas").mkdir(parents=True)
    return running([installed("remote-worker") / "bin/remote-worker", f"--listen_port={port}", "--jobs=4",
                    f"--work_path={folder}/work", f"--cas_path={folder}/cas"], port, folder)


def files_in(folder):
    return [path for path in Path(folder).rglob("*") if path.is_file()]
