"""One address to one file, politely and within bounded time."""

import logging
import os
import time
from dataclasses import dataclass
from pathlib import Path

import requests
import urllib3
from tqdm import tqdm

from nca_core import limits

logger = logging.getLogger(__name__)

_PASSING = {408, 429, 500, 502, 503, 504}
# GEO sometimes answers a valid address so, once. The second such answer is believed.
_REFUSED = {403, 404}


@dataclass(frozen=True)
class Patience:
    """Times are in seconds. `pause` precedes each request: NCBI allows three a second."""

    attempts: int = 4
    timeout: float = 30
    pause: float = 0.35
    backoff: float = 1
    longest_wait: float = 120
    least_bytes_per_second: float = 1000


class TransferError(Exception):
    """`wait` is the least time before another attempt, or None if that would not help."""

    def __init__(self, reason: str, wait: float | None = 0, refused: bool = False) -> None:
        super().__init__(reason)
        self.wait, self.refused = wait, refused


def transfer(url: str, path: Path, patience: Patience) -> None:
    """Write what `url` serves to `path`, trying again after faults that may pass."""
    if os.environ.get("NCA_OFFLINE", "") not in ("", "0"):
        raise TransferError("not opened, because NCA_OFFLINE is set")
    refusals = 0
    for attempt in range(1, patience.attempts + 1):
        time.sleep(patience.pause)
        try:
            return _attempt(url, path, patience)
        except TransferError as error:
            refusals += error.refused
            if error.wait is None or refusals > 1:
                raise
            if error.wait > patience.longest_wait:
                raise TransferError(f"{error}; it asks to wait {error.wait:.0f} s") from None
            if attempt == patience.attempts:
                raise TransferError(f"{error}, in {attempt} attempts") from None
            wait = max(error.wait, patience.backoff * 2 ** (attempt - 1))
            level = logging.INFO if error.refused else logging.WARNING
            logger.log(level, "%s: %s. Trying again in %.0f s.", url, error, wait)
            time.sleep(wait)


def _attempt(url: str, path: Path, patience: Patience) -> None:
    headers = {"User-Agent": "nca-core", "Accept-Encoding": "identity"}
    try:
        with requests.get(url, headers=headers, stream=True, timeout=patience.timeout) as response:
            if response.status_code != 200:
                reason = f"HTTP {response.status_code} {response.reason}"
                raise TransferError(
                    reason, _retry_after(response), response.status_code in _REFUSED
                )
            _save(response, path, patience)
    except (requests.Timeout, urllib3.exceptions.TimeoutError):
        raise TransferError(f"no answer for {patience.timeout:g} s") from None
    except urllib3.exceptions.HTTPError:
        raise TransferError("the transfer was cut off") from None
    except requests.RequestException as error:
        logger.info("%s: %s", url, error)
        raise TransferError(f"no connection ({type(error).__name__})") from None


def _retry_after(response: requests.Response) -> float | None:
    if response.status_code not in _PASSING | _REFUSED:
        return None
    try:
        return urllib3.Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    except urllib3.exceptions.InvalidHeader:
        return 0


def _save(response: requests.Response, path: Path, patience: Patience) -> None:
    total = response.raw.length_remaining
    limits.FILE_BYTES.check(total or 0, response.url)
    label = response.url.rpartition("/")[2][:40]
    size, started = 0, time.monotonic()
    progress = tqdm(desc=label, total=total, unit="B", unit_scale=True, delay=1, mininterval=1)
    with path.open("wb") as file, progress:
        # Undecoded, because some servers call a .gz file's own compression a content encoding.
        while block := response.raw.read1(1 << 20, decode_content=False):
            size += file.write(block)
            progress.update(len(block))
            limits.FILE_BYTES.check(size, response.url)
            late = time.monotonic() - started - patience.timeout
            if size < late * patience.least_bytes_per_second:
                raise TransferError("the transfer slowed to a trickle")
