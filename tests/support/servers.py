"""Throwaway Redis, PostgreSQL and S3 servers, on loopback."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.support.service import ROOT, eventually


def program(name):
    """.ci/run puts some in .tools."""
    return shutil.which(name) or shutil.which(name, path=ROOT / ".tools/bin")


def postgres_folder():
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    return found[-1] and Path(found[-1]).resolve().parent


def free_port():
    """Below the range that outgoing connections draw from, so that it stays free while its server restarts."""
    while True:
        port = 10_000 + secrets.randbelow(20_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def frozen(processes):
    def each(action):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                action(process)

    each(psutil.Process.suspend)
    try:
        yield
    finally:
        each(psutil.Process.resume)


class Redis:
    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        eventually(lambda: accepts(self.port))

    def stop(self):
        self.process.kill()
        self.process.wait()


class Postgres:
    """Its user and its database are both called whyfit."""

    def __init__(self, password=None, port=None):
        self.password, self.port = password, port or free_port()
        self.url = f"postgresql://whyfit{f':{password}' if password else ''}@127.0.0.1:{self.port}/whyfit"
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp())
        (self.folder / "password").write_text(self.password or "unused")
        if self.user:
            shutil.chown(self.folder, self.user)
        access = [f"--auth={'scram-sha-256' if self.password else 'trust'}", "--pwfile=password", "--username=whyfit"]
        self._run("initdb", *access, "--encoding=UTF8", "--no-sync")
        self._run(
            "postgres",
            "--single",
            "-F",
            "--log_checkpoints=off",
            "-D",
            "data",
            "postgres",
            input=b"CREATE DATABASE whyfit",
        )
        self.start()
        return self

    def __exit__(self, *_):
        if (self.folder / "data/postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        self._run("pg_ctl", "start", "-l", "log", "-o", f"-p {self.port} -h 127.0.0.1 -k {self.folder}")

    def stop(self):
        """As a crash would."""
        self._run("pg_ctl", "stop", "-m", "immediate")

    def processes(self):
        main = psutil.Process(int((self.folder / "data/postmaster.pid").read_text().split()[0]))
        return [main, *main.children()]

    def _run(self, name, *arguments, **options):
        command, environment = [postgres_folder() / name, *arguments], os.environ | {"PGDATA": "data"}
        quietly = {"check": True, "stdout": subprocess.DEVNULL}
        subprocess.run(command, user=self.user, cwd=self.folder, env=environment, **quietly, **options)


@contextmanager
def s3(folder):
    """SeaweedFS. Gives the variables that lead a client to it and nowhere else."""
    key, secret = "whyfit", secrets.token_hex(16)
    identity = {"name": key, "credentials": [{"accessKey": key, "secretKey": secret}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    parts = ("master", "volume", "filer", "s3")
    options = {f"{part}.port{kind}": free_port() for part in parts for kind in ("", ".grpc")}
    options |= {f"{part}.localSocket": f"{part}.sock" for part in ("filer", "s3")}
    options |= {"dir": ".", "ip": "127.0.0.1", "ip.bind": "127.0.0.1", "s3.config": "s3.json", "s3.port.iceberg": 0}
    options |= {"master.telemetry": "false", "master.volumeSizeLimitMB": 64, "volume.minFreeSpace": "100MiB"}
    options |= {"master.electionTimeout": "200ms", "master.heartbeatInterval": "50ms", "volume.max": 30}
    command = [program("weed"), "server", "-s3", *(f"-{name}={value}" for name, value in options.items())]
    with (folder / "log").open("w") as log, subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as server:
        try:
            eventually(lambda: accepts(options["s3.port"]), seconds=90)
            yield {
                "AWS_ENDPOINT_URL": f"http://127.0.0.1:{options['s3.port']}",
                "AWS_ACCESS_KEY_ID": key,
                "AWS_SECRET_ACCESS_KEY": secret,
                "AWS_DEFAULT_REGION": "us-east-1",
                "AWS_EC2_METADATA_DISABLED": "true",
                "AWS_CONFIG_FILE": os.devnull,
                "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
                "no_proxy": "127.0.0.1",
            }
        finally:
            server.kill()
