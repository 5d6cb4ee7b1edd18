name: toolwash audit
description: Finds secrets and badly reported tool results in recorded agent traffic and transcripts.
inputs:
  paths:
    description: Files, folders or globs, one to a line.
    required: true
  fail-on:
    description: The rules that fail the step, or all, or none.
    default: secret,traceback,oversize,empty
  baseline:
    description: A file of known findings, which do not fail.
    default: ""
  config:
    description: A settings file, such as one with an allow list.
    default: ""
  output:
    description: The report. Its extension (.sarif, .json, .xml or .html) gives its format.
    default: toolwash.sarif
  python:
    description: The Python, 3.11 or newer, from which toolwash's own environment is made.
    default: python3
runs:
  using: composite
  steps:
    - name: Install toolwash
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/toolwash"
        "$RUNNER_TEMP/toolwash/bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH"
    - name: Audit
      shell: bash
      # Inputs go through the environment, so that none is read as shell code.
      env:
        PATHS: ${{ inputs.paths }}
        FAIL_ON: ${{ inputs.fail-on }}
        BASELINE: ${{ inputs.baseline }}
        CONFIG: ${{ inputs.config }}
        OUTPUT: ${{ inputs.output }}
      run: |
        words=(--fail-on "$FAIL_ON" --output "$OUTPUT")
        if [ -n "$BASELINE" ]; then words+=(--baseline "$BASELINE"); fi
        if [ -n "$CONFIG" ]; then words+=(--config "$CONFIG"); fi
        words+=(--)
        while IFS= read -r path; do
          if [ -n "$path" ]; then words+=("$path"); fi
        done <<< "$PATHS"
        "$RUNNER_TEMP/toolwash/bin/toolwash" audit "${words[@]}" < /dev/null
