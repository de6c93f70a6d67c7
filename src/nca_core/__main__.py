import sys

from nca_core.cli import main

sys.exit(main())
