repos:
  - repo: https://github.com/OWNER/toolwash
    rev: COMMIT
    hooks:
      - id: toolwash-audit
        args: [--baseline, baseline.json]
