"""Time from an edit to its diagnostics, less the debounce, beside dagruff on the same file. Both must be on PATH.

python benchmarks/server.py CHECKOUT
"""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

from peers import dag_files, scratch_copy, seconds

from dagcheck.server.protocol import DEBOUNCE_SECONDS

EDITS = 3


def send(server, method, params, **more):
    body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
    server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
    server.stdin.flush()


def await_diagnostics(server, uri, version):
    while True:
        headers = dict(line.decode().strip().split(": ") for line in iter(server.stdout.readline, b"\r\n"))
        params = json.loads(server.stdout.read(int(headers["Content-Length"]))).get("params") or {}
        if (params.get("uri"), params.get("version")) == (uri, version):
            return


def latency(server, path):
    uri, text, times = path.as_uri(), path.read_text(), []
    send(
        server,
        "textDocument/didOpen",
        {"textDocument": {"uri": uri, "languageId": "python", "version": 0, "text": text}},
    )
    await_diagnostics(server, uri, 0)
    for version in range(1, EDITS + 1):
        # A new finding each time, so that there is something to publish.
        text += "\nimport time\ntime.sleep(1)\n"
        start = time.perf_counter()
        change = {"textDocument": {"uri": uri, "version": version}, "contentChanges": [{"text": text}]}
        send(server, "textDocument/didChange", change)
        await_diagnostics(server, uri, version)
        times.append(time.perf_counter() - start - DEBOUNCE_SECONDS)
    send(server, "textDocument/didClose", {"textDocument": {"uri": uri}})
    return statistics.median(times)


def main():
    with scratch_copy(Path(sys.argv[1])) as root:
        files, pairs = dag_files(root), []
        with subprocess.Popen(
            ["dagcheck", "server"], cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as server:
            send(server, "initialize", {"rootUri": root.as_uri(), "capabilities": {}}, id=1)
            send(server, "initialized", {})
            for file in files:
                theirs = statistics.median(seconds(["dagruff", file], root) for _ in range(EDITS))
                pairs.append((latency(server, root / file), theirs))
            server.kill()
    ratios = [ours / theirs for ours, theirs in pairs]
    ours, theirs = (statistics.median(times) * 1000 for times in zip(*pairs, strict=True))
    print(f"median {ours:.0f} ms, dagruff {theirs:.0f} ms; median ratio {statistics.median(ratios):.2f}")
    print(f"{sum(ratio <= 0.5 for ratio in ratios)} of {len(ratios)} files at half or less")
    (ours, theirs), file = max(zip(pairs, files, strict=True))
    print(f"slowest {ours * 1000:.0f} ms, {ours / theirs:.2f} of dagruff: {file}")


if __name__ == "__main__":
    main()
