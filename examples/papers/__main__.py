import sys
import tempfile
from pathlib import Path

from papers import rueger, ruf

with tempfile.TemporaryDirectory() as scratch:
    for paper in (rueger, ruf):
        paper.reproduce(Path(scratch), Path(sys.argv[1]))
