name: Audit recordings
on: [push, pull_request]
permissions:
  contents: read
  security-events: write
jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: python3 record.py recordings/refund.json
      - uses: OWNER/toolwash@COMMIT
        with:
          paths: recordings
          baseline: baseline.json
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() }}
        with:
          sarif_file: toolwash.sarif
