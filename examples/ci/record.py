"""Writes the agent's conversation to the file that is named."""

import json
import sys
from pathlib import Path

from agent import CALLS, converse

path = Path(sys.argv[1])
path.parent.mkdir(parents=True, exist_ok=True)
path.write_text(json.dumps({"model": "scripted", "messages": converse(CALLS)}, indent=2))
