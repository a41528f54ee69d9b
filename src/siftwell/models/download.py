"""A model's files from the Hugging Face hub."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from siftwell.errors import ModelError
from siftwell.records.events import OnProgress, Progress

REVISIONS = {
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli": "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7": "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1": "1427fd652930e4ba29e8149678df786c240d8825",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "ibm-granite/granite-embedding-30m-english": "9b5b096411652ec1189c68fcfb90d0a82c5b45af",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
"""The commits that were measured. A repository's owner can change its main branch at any time."""


class AbsentError(ModelError):
    """The model has no such file."""


class UnreachableError(AbsentError):
    """The hub cannot be reached. The message is the same for every model, so that a report says it once."""


class Download:
    """Of `OWNER/NAME`, or `OWNER/NAME@REVISION`."""

    def __init__(self, name: str, proxy: str | None, on_progress: OnProgress) -> None:
        if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?(@\w[\w./-]*)?", name):
            raise ModelError("there is no such folder")
        self._repository, _, self._revision = name.partition("@")
        self._pinned = None if self._revision else REVISIONS.get(name)
        self._has_begun = False
        self._unreachable = ""  # the cause
        self._proxy = proxy
        self._on_progress = on_progress

    def file(self, file: str) -> Path:
        import httpx2
        from huggingface_hub import constants
        from huggingface_hub.errors import EntryNotFoundError

        constants.HF_HUB_DISABLE_TELEMETRY = (
            True  # it would fetch a list of coding agents, and name the one that runs it
        )
        try:
            with _through(self._proxy):
                return self._of_one_revision(file)
        except (OSError, ValueError, RuntimeError, httpx2.HTTPError) as error:
            if self._unreachable:
                raise UnreachableError(
                    f"Models are downloaded once, and their hub cannot be reached ({self._unreachable}): "
                    "check the connection or the `proxy` setting, or set each model to a folder that holds it."
                ) from error
            cause = str(error).strip().partition("\n")[0]
            kind = AbsentError if isinstance(error, EntryNotFoundError) else ModelError
            raise kind(f"it could not be downloaded ({cause})") from error

    def _of_one_revision(self, file: str) -> Path:
        is_first, self._has_begun = not self._has_begun, True
        if is_first:
            self._unreachable = _why_unreachable(self._repository, file, self._pinned or self._revision or None)
        try:
            return self._transfer(file)
        except OSError as error:
            response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
            if not (is_first and self._pinned and response is not None and response.status_code in (403, 404)):
                raise
        self._pinned, self._revision = None, "main"  # a mirror may hold nothing else
        return self._transfer(file)

    def _transfer(self, file: str) -> Path:
        from huggingface_hub import constants, hf_hub_download
        from tqdm import tqdm

        task = f"Downloading {'@'.join(filter(None, (self._repository, self._revision)))} (MB)"
        on_progress = self._on_progress

        class Reporter(tqdm):  # type: ignore[type-arg]
            """The hub reports through a tqdm class; this one draws nothing and passes the count on."""

            def __init__(self, *arguments: Any, **options: Any) -> None:
                super().__init__(total=options.get("total"), initial=options.get("initial", 0), disable=True)

            def update(self, n: float | None = 1) -> None:
                self.n += n or 0
                on_progress(Progress(task, int(self.n) >> 20, int(self.total or 0) >> 20 or None))

            def update_transfer(self, *arguments: Any, **options: Any) -> None:
                """Without these two, Xet makes a second bar, for the compressed bytes."""

            set_transfer_postfix_str = update_transfer

        revision = self._pinned or self._revision or None
        try:
            options: dict[str, Any] = {"tqdm_class": Reporter, "local_files_only": bool(self._unreachable)}
            return Path(hf_hub_download(self._repository, file, revision=revision, **options))
        except RuntimeError:
            if constants.HF_HUB_DISABLE_XET:
                raise
        # The hub's Xet transfer uses other hosts and its own client, which many networks stop. Plain HTTP may pass.
        constants.HF_HUB_DISABLE_XET = True
        return self._transfer(file)


def _why_unreachable(repository: str, file: str, revision: str | None) -> str:
    """One try. The hub's own download would wait for half a minute a model, and log each of its six tries."""
    import httpx2
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import HfHubHTTPError, OfflineModeIsEnabled

    try:
        get_hf_file_metadata(hf_hub_url(repository, file, revision=revision))
    except OfflineModeIsEnabled:
        return "HF_HUB_OFFLINE is set"
    except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
        return re.sub(r"^\[.*?\] ", "", str(error)) or "no answer"
    except (HfHubHTTPError, httpx2.HTTPError):  # it answers, and the download will say what is wrong
        pass
    return ""


@contextmanager
def _through(proxy: str | None) -> Iterator[None]:
    """The hub's two clients take a proxy only from the environment."""
    from huggingface_hub import close_session

    if not proxy:
        yield
        return
    before = {name: os.environ.get(name) for name in ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY")}
    os.environ.update(dict.fromkeys(before, proxy if "://" in proxy else f"http://{proxy}"))
    close_session()
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        close_session()
