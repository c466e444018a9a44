"""Times phasor beside its baseline, the memory floor and the peers that are installed. It needs only Python itself."""

import argparse
import fnmatch
import itertools
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import report

Record = dict[str, Any]

DIMENSIONS = ("n_fft", "hop", "batch", "frames", "iterations")
PEERS = {
    "torch": "torch_peer",
    "torchaudio": "torch_peer",
    "scipy": "scipy_peer",
    "ducc": "ducc_peer",
    "cupy": "cupy_peer",
    "jax": "jax_peer",
    "torch-compiled": "torch_peer",
}
NUMPY_PEERS = ["scipy", "ducc"]  # which are for the host only, and have pools of threads
GPU_PEERS = [name for name in PEERS if name not in NUMPY_PEERS]
HOST_PEERS = ["torch", "torchaudio", *NUMPY_PEERS]
# Or else a peer's temporaries would take page faults in some runs, depending on what glibc had been asked for before.
KEPT_HEAP = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 32), "MALLOC_TOP_PAD_": str(1 << 26)}
HOST_SHRINK = 16  # the host takes this fraction of the GPU's work


class Failure(Exception):
    pass


def positive(text: str) -> int:
    if not text.isdigit() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive integer")
    return int(text)


def peer_names(text: str) -> list[str]:
    names = [] if text == "none" else text.split(",")
    for name in set(names) - set(PEERS):
        raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(PEERS)}, or none")
    return names


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="bench_cuda or bench_host")
    parser.add_argument("names", nargs="*", default=["*"], help="workloads, or patterns such as 'mask_*'")
    parser.add_argument("--list", action="store_true", help="name the workloads and their sizes")
    parser.add_argument("--json", type=Path, help="where to write the results")
    for key in DIMENSIONS:
        values = {"nargs": "+", "type": positive, "metavar": "N", "help": "instead of the usual; several make a sweep"}
        parser.add_argument("--" + key.replace("_", "-"), **values)  # type: ignore[arg-type]
    parser.add_argument("--scaling", action="store_true", help="also time ten times the work")
    parser.add_argument("--threads", type=positive, default=os.cpu_count(), help="for the host and its peers")
    parser.add_argument("--samples", type=positive, default=15, help="timings to take the median of")
    parser.add_argument("--seconds", type=positive, default=120, help="the time that each workload may take")
    parser.add_argument("--peers", type=peer_names, help=f"a list with commas from {', '.join(PEERS)}; or none")
    parser.add_argument("--peer-seconds", type=positive, default=120, help="the time that each peer may take")
    parser.add_argument("--require-peers", action="store_true", help="fail if a peer does, or cannot run here")
    arguments = parser.parse_intermixed_args()
    if arguments.json and (arguments.json.is_dir() or not os.access(arguments.json.parent, os.W_OK)):
        parser.error(f"cannot write {arguments.json}")
    return arguments


def ask(arguments: argparse.Namespace, command: str, **settings: object) -> Any:
    settings |= {"threads": arguments.threads, "samples": arguments.samples}
    words = [arguments.program, command, *(f"{key}={value}" for key, value in settings.items())]
    try:
        done = subprocess.run(words, capture_output=True, text=True, timeout=arguments.seconds)
    except subprocess.TimeoutExpired:
        raise Failure(f"not done in {arguments.seconds} s") from None
    if done.returncode != 0:
        raise Failure(done.stderr.strip() or f"exit status {done.returncode}")
    return json.loads(done.stdout)


def amount_of_work(shape: Record) -> str | None:
    return next((key for key in ("batch", "frames") if key in shape), None)


def chosen_cases(arguments: argparse.Namespace, listing: Record) -> Iterator[tuple[str, Record]]:
    workloads = listing["workloads"]
    for pattern in arguments.names:
        if not fnmatch.filter(workloads, pattern):
            raise Failure(f"no workload matches '{pattern}'; there are {', '.join(workloads)}")
    for name, usual in workloads.items():
        if not any(fnmatch.fnmatch(name, pattern) for pattern in arguments.names):
            continue
        if not listing["is_gpu"] and (key := amount_of_work(usual)) and usual[key] >= HOST_SHRINK:
            usual[key] //= HOST_SHRINK
        for values in itertools.product(*(getattr(arguments, key) or [value] for key, value in usual.items())):
            yield name, dict(zip(usual, values, strict=True))


def measure(arguments: argparse.Namespace, name: str, shape: Record, copy_rate: float, folder: str | None) -> Record:
    outcome = ask(arguments, name, **shape, **({"save": folder} if folder else {}))
    record = {"name": name, "shape": shape, "floor_us": outcome["bytes"] / copy_rate} | outcome
    if arguments.scaling and (key := amount_of_work(shape)):
        try:
            record["tenfold_us"] = ask(arguments, name, **shape | {key: 10 * shape[key]})["time_us"]
        except Failure as failure:
            record["tenfold_failure"] = str(failure)
    return record


def run_peer(arguments: argparse.Namespace, peer: str, cases: list[Record], results: Record) -> bool:
    """Adds the peer's outcomes to the results, and says whether it can run here."""
    request = {"is_gpu": results["is_gpu"], "threads": arguments.threads, "samples": arguments.samples, "cases": cases}
    limits = {"OPENBLAS_NUM_THREADS": "1" if peer in NUMPY_PEERS else str(arguments.threads)}
    with subprocess.Popen(
        [sys.executable, "-m", "peers", PEERS[peer], peer],
        cwd=Path(__file__).parent,
        env=os.environ | limits | KEPT_HEAP,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            answers, complaints = process.communicate(json.dumps(request), arguments.peer_seconds)
            if process.returncode != 0:
                results["skipped"][peer] = (complaints.strip() or f"exit status {process.returncode}").splitlines()[-1]
        except subprocess.TimeoutExpired as expired:
            process.kill()
            answers = (expired.stdout or b"").decode()
            results["skipped"][peer] = f"what it had not done in {arguments.peer_seconds} s"
    for answer in map(json.loads, answers.splitlines()):
        if "skipped" in answer:
            results["skipped"][peer] = answer["skipped"]
            return False
        if answer["outcome"]:
            results["workloads"][answer["case"]]["peers"][peer] = answer["outcome"]
    return True


def status_of_peers(results: Record, peers: list[str], unavailable: list[str]) -> int:
    cut_short = any(peer in results["skipped"] and peer not in unavailable for peer in peers)
    if cut_short or any("failure" in outcome for each in results["workloads"] for outcome in each["peers"].values()):
        return 1
    return os.EX_UNAVAILABLE if unavailable else os.EX_OK


def write(path: Path | None, results: Record) -> None:
    if path:
        path.write_text(json.dumps(results, indent=1) + "\n")


def run(arguments: argparse.Namespace, scratch: str) -> int:
    listing = ask(arguments, "list")
    chosen = list(chosen_cases(arguments, listing))
    if arguments.list:
        print("\n".join(f"{name:26}{report.describe(shape)}" for name, shape in chosen))
        return os.EX_OK
    peers = arguments.peers if arguments.peers is not None else GPU_PEERS if listing["is_gpu"] else HOST_PEERS
    copy_rate = ask(arguments, "copy")
    results = {"device": listing["device"], "is_gpu": listing["is_gpu"], "copy_gb_per_s": copy_rate / 1000}
    results |= {"threads": arguments.threads, "workloads": [], "failures": [], "skipped": {}}
    if listing["is_gpu"] and not listing["has_cufftdx"]:
        results["skipped"]["cufftdx"] = "this program was built without nvidia-mathdx"
    print(report.heading(results), flush=True)

    cases = []
    for name, shape in chosen:
        folder = tempfile.mkdtemp(dir=scratch) if peers else None
        try:
            record = measure(arguments, name, shape, copy_rate, folder)
        except Failure as failure:
            results["failures"].append({"name": name, "shape": shape, "failure": str(failure)})
            print(f"{name:26}FAILED: {failure}", flush=True)
            continue
        cases.append({"name": name, "shape": shape, "folder": folder, "arrays": record.pop("arrays")})
        results["workloads"].append(record)
        print(report.row(record), flush=True)
        write(arguments.json, results)  # after each step, so that a run that is cut short leaves what it has

    unavailable = []
    for peer in peers if cases else []:
        if not run_peer(arguments, peer, cases, results):
            unavailable.append(peer)
        write(arguments.json, results)
    write(arguments.json, results)
    print(report.peer_table(results), end="")
    if results["failures"] or any("tenfold_failure" in record for record in results["workloads"]):
        return 1
    return status_of_peers(results, peers, unavailable) if arguments.require_peers else os.EX_OK


if __name__ == "__main__":
    try:
        with tempfile.TemporaryDirectory() as temporary:
            sys.exit(run(parse_arguments(), temporary))
    except (Failure, OSError) as error:
        sys.exit(f"bench: {error}")
