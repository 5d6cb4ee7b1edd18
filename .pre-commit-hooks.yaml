- id: toolwash-audit
  name: toolwash audit
  description: Finds secrets and badly reported tool results in recorded agent traffic.
  entry: toolwash audit
  language: python
  files: (?:^|/)(?:cassettes|vcr_cassettes|recordings)/.*\.(?:ya?ml|jsonl?)(?:\.gz)?$|\.(?:har|mitm|flows?)(?:\.gz)?$
  require_serial: true
