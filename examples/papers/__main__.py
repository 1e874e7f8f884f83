import sys
import tempfile
from pathlib import Path

from papers import rueger, ruf

plots = Path(sys.argv[1])
with tempfile.TemporaryDirectory() as scratch:
    rueger.reproduce(Path(scratch), plots)
ruf.reproduce(plots)
