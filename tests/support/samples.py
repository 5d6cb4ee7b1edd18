"""Tool output that several tests need."""

from toolwash_rules.secrets.pack import spell

from .rules import github_token

TOKEN, PASSWORD = github_token(), spell("{a9}7{a8}")
ENV = f"GITHUB_TOKEN={TOKEN}\nDB_PASSWORD={PASSWORD}\nWORKERS=2\n"
TRACEBACK = """\
Traceback (most recent call last):
  File "/srv/tools/dispatch.py", line 31, in run
    return tool(**arguments)
  File "/srv/tools/orders.py", line 88, in lookup
    return row["region"]
KeyError: 'region'
"""
LOG = "".join("src/pay.c:7: error: 'total' undeclared\n" if n == 900 else f"compiling unit {n}\n" for n in range(2000))
