"""The frame around every workflow script."""

import hashlib
import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nca_core.errors import InputError, describe
from nca_core.io.output import journalled
from nca_core.io.ownership import fingerprint, journal_of, last_run
from nca_core.process import collect_rarely
from nca_core.provenance import files_in

_EMPTY = hashlib.sha256().hexdigest()


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Log to the rule's file, and report bad input or a failed write without a traceback.

    What the job writes goes into its journal, which is what lets a later run replace it.
    """
    collect_rarely()
    log = str(snakemake.log[0])
    journal = journal_of(log)
    journal.add({log: None})
    console, file = logging.StreamHandler(), logging.FileHandler(log, "w", encoding="utf-8")
    console.setLevel(logging.WARNING)
    logging.basicConfig(format="%(levelname)s: %(message)s", handlers=[file, console])
    logging.captureWarnings(True)
    logger = logging.getLogger("nca_core")
    logger.setLevel(logging.INFO)
    try:
        with journalled(journal, Path("results"), Path("resources")):
            yield
        _enter_outputs(log, map(Path, snakemake.output))
    except (InputError, OSError) as error:
        logger.error("%s", describe(error))
        sys.exit(2)
    except Exception:
        logger.exception("The job failed.")
        sys.exit(1)
    finally:
        logging.getLogger().removeHandler(file)
        file.close()
        journal.add({log: fingerprint(Path(log))})


def _enter_outputs(log: str, outputs: Iterable[Path]) -> None:
    """Enter those that `whole_file` has not, and the empty files that Snakemake is about to add."""
    entered = last_run(log)
    found: dict[str, str | None] = {}
    for output in outputs:
        if output.is_dir():
            found |= {str(output): None, str(output / ".snakemake_timestamp"): _EMPTY}
        elif not output.exists():
            found[str(output)] = _EMPTY
        found |= {str(f): fingerprint(f) for f in files_in(output) if str(f) not in entered}
    journal_of(log).add(found)
