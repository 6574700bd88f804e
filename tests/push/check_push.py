"""Checks `record --push` against a server of its own. Usage: check_push.py CHECK BUILD"""
import gzip
import json
import os
import re
import ssl
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ingest_server import STALL, IngestServer

BUILD = Path(sys.argv[2])
TICKWALK = str(BUILD / "tickwalk")
WORK = [str(BUILD / "tests/record/spans"), "rare"]
SECRETS = {"TICKWALK_PUSH_USER": "user-1", "TICKWALK_PUSH_PASSWORD": "pass word", "TICKWALK_PUSH_TENANT": "tenant-7"}


def start(url, *options, program=(*WORK, "100"), variables=None):
    return subprocess.Popen([TICKWALK, "record", "-q", "--push", url, "--tag", "service_name=shop", *options, "--", *program],
                            env={**os.environ, **(variables or {})}, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def push(*arguments, status=0, **keywords):
    command = start(*arguments, **keywords)
    output = command.communicate()[0]
    assert command.returncode == status, output
    return output


def total(files):
    files = [str(file) for file in files]
    return json.loads(subprocess.check_output([TICKWALK, "report", "--json", *files]))["total"] if files else 0


def save(requests):
    folder = Path(tempfile.mkdtemp(dir="."))
    for number, request in enumerate(requests):
        (folder / f"{number}.pb.gz").write_bytes(request.body)
    return sorted(folder.iterdir())


def raw(request):
    return subprocess.check_output(["go", "tool", "pprof", "-raw", "-symbolize=none", save([request])[0]], text=True)


def official_client():
    server = IngestServer()
    script = """const pyroscope = require('@pyroscope/nodejs').default;
        pyroscope.init({serverAddress: process.argv[1], appName: 'shop', tags: {note: 'a "b" & c+é%', zone: 'east'},
                        basicAuthUser: 'user-1', basicAuthPassword: 'pass word', tenantID: 'tenant-7'});
        pyroscope.startWallProfiling();
        for (const end = Date.now() + 300; Date.now() < end;);
        pyroscope.stopWallProfiling();"""
    subprocess.run(["node", "-e", script, server.url], env={**os.environ, "NODE_PATH": str(BUILD / "../node/node_modules")}, check=True, timeout=60)
    push(server.url, "--tag", 'note=a "b" & c+é%', "--tag", "zone=east", variables=SECRETS)
    theirs, ours = server.taken
    assert (ours.path, ours.query["format"]) == (theirs.path, theirs.query["format"])
    name, labels = theirs.series()  # That client adds some of its own, which have dots.
    assert ours.series() == (name, {key: value for key, value in labels.items() if "." not in key}), (ours.query, theirs.query)
    assert ours.query.keys() == theirs.query.keys() and ours.query["sampleRate"] == "1000"
    assert 0 <= int(ours.query["from"]) - int(theirs.query["from"]) <= int(ours.query["until"]) - int(theirs.query["from"]) < 100
    for header in "authorization", "x-scope-orgid", "content-type":
        assert ours.headers[header] == theirs.headers[header], header
    text = raw(ours)
    assert re.search(r"PeriodType: cpu nanoseconds\nPeriod: 1000000\n", text) and "span_name:[lookup,request]" in text, text
    assert not re.search(r"tid:|pid:|tickwalk\.|zone:", text), text
    assert not list(Path().glob("tickwalk*")), "it left a file"

    server.taken.clear()
    push(server.url + "/ingest/", "--heap", "--clock", "wall", program=[WORK[0], "heap", "100"])
    wall, heap = map(raw, server.taken)
    assert "PeriodType: wall nanoseconds" in wall and "alloc_space" not in wall, wall
    assert "PeriodType: space bytes\nPeriod: 524288" in heap and "wall/" not in heap, heap


def troubles():
    server = IngestServer([503, 200, 429, 400, 200, 500])
    command = start(server.url, "--every", "300ms", "-o", "all.pb.gz", program=["sh", "-c", f"for _ in $(seq 1000); do [ -e done ] || {WORK[0]} rare 100; done; exit 7"])
    while len(server.taken) < 3 and command.poll() is None:
        time.sleep(0.05)
    server.stop()
    time.sleep(1)
    second = IngestServer(port=server.port)
    while len(second.taken) < 3 and command.poll() is None:
        time.sleep(0.05)
    Path("done").touch()
    output = command.communicate()[0]
    kept = list(Path("tickwalk-unsent").iterdir())
    assert command.returncode == 7 and len(kept) == 1 and "answered 400: \\x1b" in output and "kept in 'tickwalk-unsent': 1, lost: 0" in output, output
    assert abs(total(save(server.taken + second.taken)) + total(kept) - total(Path().glob("all.*"))) < 1e-6

    for usual in STALL, 503, 401:
        server = IngestServer(usual=usual)
        before = time.monotonic()
        output = push(server.url, "--every", "100ms", "-o", f"{usual}.pb.gz", "--unsent", str(usual), program=[*WORK, "500"])
        assert time.monotonic() - before < 9, "it waited for a request's timeout"
        assert abs(total(Path(str(usual)).iterdir()) - total(Path().glob(f"{usual}.*"))) < 1e-6 and "pushed: 0" in output, output
        server.stop()
    assert "is lost" in push(IngestServer(usual=400).url, "--unsent", "/dev/null/none")


def secrets():
    server = IngestServer([400])
    output = push(server.url, "--keep-arguments", program=["sh", "-c", f"env; {WORK[0]} rare 100"], variables={"TICKWALK_PUSH_TOKEN": "s3cret"})
    assert "answered 400" in output and "s3cret" not in output, output
    assert all(b"s3cret" not in gzip.decompress(file.read_bytes()) for file in Path("tickwalk-unsent").iterdir())
    own = subprocess.run([TICKWALK, "record", "-q", "--", "printenv", "TICKWALK_PUSH_TOKEN"], env={**os.environ, "TICKWALK_PUSH_TOKEN": "its own"}, capture_output=True, text=True)
    assert own.stdout == "its own\n", own
    assert "s3cret" not in push(server.url.replace("//", "//me:s3cret@"), status=1)
    assert "s3cret" not in push(server.url, variables={"TICKWALK_PUSH_TOKEN": "s3cret\r\nX-More: 1"}, status=1)
    Path("file").write_text("s3cret\n")
    output = push(server.url, variables={"TICKWALK_PUSH_CREDENTIALS": "file"}, status=1)
    assert "line 1" in output and "s3cret" not in output, output
    Path("file").write_bytes(b'\xef\xbb\xbf# Ours\r\n\r\nexport TICKWALK_PUSH_TOKEN="s3cret #1" # New\r\nTICKWALK_PUSH_TENANT = seven  # Ours')
    push(server.url, variables={"TICKWALK_PUSH_CREDENTIALS": "file"})
    assert [(request.headers["authorization"], request.headers["x-scope-orgid"]) for request in server.taken] == [("Bearer s3cret #1", "seven")]

    count = server.count
    for tag in "note=a,b", "note={", "note=a}", "note=a\nb", "no-te=a", "service_name=a b":
        assert f"cannot take the tag '{tag.split('=')[0]}'" in push(server.url, "--tag", tag, status=1)
    assert "must be like" in push("file:///dev/null", status=1)
    assert server.count == count

    subprocess.run("openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out certificate -subj /CN=test -addext subjectAltName=IP:127.0.0.1".split(),
                   check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("certificate", "key")
    server = IngestServer(tls=tls)
    assert "certificate" in push(server.url) and server.count == 0
    push(server.url, variables={"TICKWALK_PUSH_CA_FILE": "certificate"})
    assert len(server.taken) == 1


with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    os.environ["no_proxy"] = "127.0.0.1"
    globals()[sys.argv[1]]()
