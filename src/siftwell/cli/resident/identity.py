"""All that a process takes in once, when it starts. A client uses a resident process only if this is equal."""

import os
import resource
import sys
import zlib
from collections.abc import Iterator

assert sys.platform == "linux"

from siftwell.cli.resident.channel import PACKAGE
from siftwell.text.secret_names import is_secret

# What Python, the linker and the libraries read at import. Every other variable is set anew for each command.
_READ_ONCE = (
    *("PYTHON", "LD_", "LANG", "LC_", "TZ", "HOME", "XDG_CACHE", "XDG_CONFIG", "XDG_DATA", "TMPDIR", "PYDANTIC_"),
    *("HF_", "HUGGING", "TOKENIZERS_", "RAYON_", "ORT_", "CUDA", "NVIDIA", "OMP_", "OPENBLAS_", "MKL_", "NPY_"),
    *("SSL_", "REQUESTS_CA", "CURL_CA", "PLAYWRIGHT_", "TESSDATA", "TLDEXTRACT", "COVERAGE_"),
    *("TYPER_", "_TYPER_", "TERMINAL_WIDTH", "FORCE_COLOR", "PY_COLORS", "GITHUB_ACTIONS"),
)
# A command that is confined must not get out through a process that is not.
_CONFINEMENT = ("Uid", "Gid", "Groups", "CapEff", "NoNewPrivs", "Seccomp", "Cpus_allowed:")
_NAMESPACES = ("mnt", "net", "pid", "user")
_LIMITS = (resource.RLIMIT_AS, resource.RLIMIT_CPU, resource.RLIMIT_DATA, resource.RLIMIT_FSIZE, resource.RLIMIT_NOFILE)


def identity() -> str:
    """Raises OSError where it cannot be told."""
    with open("/proc/self/status", encoding="utf-8", errors="replace") as status:
        confinement = [line for line in status if line.startswith(_CONFINEMENT)]
    if "NoNewPrivs:\t1\n" in confinement:
        raise PermissionError("a sandbox's rules cannot be read, so two sandboxes cannot be told apart")
    facts = (
        sys.executable,
        sys.version,
        sorted(_sources(PACKAGE)),
        # Installing or removing any package changes its folder. The first entry is only the script's own.
        [(folder, os.stat(folder).st_mtime_ns) for folder in sys.path[1:] if os.path.isdir(folder)],
        sorted(pair for pair in os.environ.items() if _is_read_once(pair[0])),
        confinement,
        [os.readlink(f"/proc/self/ns/{kind}") for kind in _NAMESPACES],
        os.stat("/").st_ino,
        [resource.getrlimit(limit) for limit in _LIMITS],
        os.getpriority(os.PRIO_PROCESS, 0),
    )
    text = ascii(facts).encode()
    return f"{zlib.crc32(text):08x}{zlib.adler32(text):08x}"


def lasting_environment() -> dict[str, str]:
    """For the process to start with. Keys come with each command, and leave with it."""
    kept = [name for name in os.environ if _is_read_once(name) or name in ("PATH", "XDG_RUNTIME_DIR")]
    return {name: os.environ[name] for name in kept if not is_secret(name)}


def _is_read_once(name: str) -> bool:
    return name.startswith(_READ_ONCE) or "proxy" in name.lower()


def _sources(folder: str) -> Iterator[tuple[str, int, int]]:
    for entry in os.scandir(folder):
        if not entry.is_dir():
            yield entry.path, entry.stat().st_mtime_ns, entry.stat().st_size
        elif entry.name != "__pycache__":
            yield from _sources(entry.path)
