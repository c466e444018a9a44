"""The results as text."""

from typing import Any

Record = dict[str, Any]


def describe(shape: Record) -> str:
    framing = f"{shape['n_fft']}/{shape['hop']} " if "hop" in shape else ""
    extents = [shape[key] for key in ("batch", "frames") if key in shape]
    return framing + (str(extents) if extents else "") + (f" x{shape['iterations']}" if "iterations" in shape else "")


def number(value: float | None, pattern: str) -> str:
    return "-" if value is None else format(value, pattern)


def line(name: str, shape: str, cells: list[str], width: int = 11) -> str:
    return f"{name:26}{shape:24}" + "".join(cell.rjust(width) for cell in cells)


def heading(results: Record) -> str:
    threads = "" if results["is_gpu"] else f", threads: {results['threads']}"
    title = f"{results['device']}{threads}, copying at {results['copy_gb_per_s']:.0f} GB/s. Times are microseconds."
    baseline = "cuFFT" if results["is_gpu"] else "unfused"
    columns = ["phasor", "spread", baseline, "speed-up", "floor", "kernels", "scratch MB", "error"]
    return f"{title}\n\n{line('workload', 'shape', columns)}"


def row(record: Record) -> str:
    time, baseline = record["time_us"], record["baseline_us"]
    cells = [f"{time:.1f}", f"{record['spread']:.1%}", number(baseline, ".1f")]
    cells += [number(baseline and baseline / time, ".2f"), f"{record['floor_us']:.1f}", number(record["kernels"], "d")]
    cells += [f"{record['scratch_bytes'] / 1e6:.1f}", f"{record['error']:.1e}"]
    scaling = f"  ten times the work: {record['tenfold_us'] / time:.2f}x" if "tenfold_us" in record else ""
    if "tenfold_failure" in record:
        scaling = f"  ten times the work FAILED: {record['tenfold_failure']}"
    return line(record["name"], describe(record["shape"]), cells) + scaling


def peer_table(results: Record) -> str:
    """Each peer's time, and how many times phasor's that is."""
    records = results["workloads"]
    peers = list(dict.fromkeys(peer for record in records for peer in record["peers"]))
    lines = ["", line("peers", "", peers, 20)] if peers else []
    notes = [f"skipped {peer}: {reason}" for peer, reason in results["skipped"].items()]
    for record in records if peers else []:
        cells = []
        for peer in peers:
            outcome = record["peers"].get(peer, {})
            if "time_us" in outcome:
                cells.append(f"{outcome['time_us']:.1f} {outcome['time_us'] / record['time_us']:5.2f}x")
            else:
                cells.append("failed" if outcome else "-")
                notes += [f"{peer} on {record['name']}: {failure}" for failure in outcome.values()]
        lines.append(line(record["name"], describe(record["shape"]), cells, 20))
    return "".join(text + "\n" for text in lines + ([""] if notes else []) + notes)
