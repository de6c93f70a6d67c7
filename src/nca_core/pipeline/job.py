"""The frame around every workflow script."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from nca_core.errors import InputError, describe
from nca_core.process import collect_rarely


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Log to the rule's file, and report bad input or a failed write without a traceback."""
    collect_rarely()
    console = logging.StreamHandler()
    console.setLevel(logging.WARNING)
    logging.basicConfig(
        format="%(levelname)s: %(message)s",
        handlers=[logging.FileHandler(snakemake.log[0], "w", encoding="utf-8"), console],
    )
    logging.captureWarnings(True)
    logger = logging.getLogger("nca_core")
    logger.setLevel(logging.INFO)
    try:
        yield
    except (InputError, OSError) as error:
        logger.error("%s", describe(error))
        sys.exit(2)
    except Exception:
        logger.exception("The job failed.")
        sys.exit(1)
