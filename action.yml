name: cuda-lint
description: Find host/device mistakes in CUDA C/C++, and upload them to code scanning

inputs:
  paths:
    description: Files and folders to report on, one a line
    default: .
  args:
    description: More flags for cuda-lint, separated by white space
    default: ''
  since:
    description: Fail only on findings that were not there at this commit. Empty for all findings.
    default: ${{ github.event.pull_request.base.sha }}
  upload-sarif:
    description: 'Upload the findings to code scanning, which needs `security-events: write`. If false, annotate them.'
    default: 'true'
  category:
    description: Tells this analysis from others of the same commit
    default: cuda-lint
  fail-on-findings:
    description: Fail the job if there are findings
    default: 'true'

outputs:
  sarif-file:
    description: The path of the SARIF report
    value: ${{ steps.lint.outputs.sarif-file }}

runs:
  using: composite
  steps:
    - id: version
      name: Identify the version of cuda-lint
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        echo "hash=$(find Cargo.toml Cargo.lock src analyzer rules -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)" >> "$GITHUB_OUTPUT"

    - id: cache
      name: Restore cuda-lint
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/cuda-lint
        key: cuda-lint-${{ runner.os }}-${{ runner.arch }}-${{ steps.version.outputs.hash }}

    - name: Build cuda-lint
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      # Outside the checkout, whose rust-toolchain.toml would otherwise choose the compiler.
      working-directory: ${{ runner.temp }}
      run: cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/cuda-lint"

    # Saved at once, since a job that fails on findings would skip it at its end.
    - name: Save cuda-lint
      if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/cuda-lint
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - id: lint
      name: Run cuda-lint
      shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
        UPLOAD: ${{ inputs.upload-sarif }}
        SINCE: ${{ inputs.since }}
        BASE: ${{ github.event.pull_request.base.sha }}
      run: |
        paths=()
        while IFS= read -r path; do [ -z "$path" ] || paths+=("$path"); done <<< "$PATHS"
        read -r -d '' -a args <<< "$ARGS" || true
        lint() { "$RUNNER_TEMP/cuda-lint/bin/cuda-lint" "${args[@]}" "$@" -- "${paths[@]}"; }

        # Code scanning takes a finding that is missing as fixed, so it gets them all.
        sarif="$RUNNER_TEMP/cuda-lint.sarif"
        rm -f "$sarif"
        status=0
        lint --format sarif --output "$sarif" || status=$?
        [ ! -f "$sarif" ] || echo "sarif-file=$sarif" >> "$GITHUB_OUTPUT"

        if [ "$status" != 2 ]; then
          if [ -n "$SINCE" ]; then
            # A pull request is checked out merged into its base branch, which may have moved on since the event.
            if [ "$SINCE" = "$BASE" ] && [ "$GITHUB_EVENT_NAME" = pull_request ] && [ "$(git rev-parse HEAD)" = "$GITHUB_SHA" ]; then
              SINCE=$(git cat-file commit HEAD | sed -n '2s/^parent //p')
            fi
            if ! git cat-file -e --end-of-options "$SINCE^{commit}" 2> /dev/null; then
              if git fetch --quiet --no-tags --depth=1 --end-of-options origin "${SINCE#origin/}"; then SINCE=FETCH_HEAD; fi
            fi
            args+=("--since=$SINCE")
          fi
          # A failed job should say why in its log. Code scanning makes its own annotations.
          if [ "$UPLOAD" = true ]; then format=full; else format=github; fi
          status=0
          lint --format "$format" || status=$?
          lint --format markdown >> "$GITHUB_STEP_SUMMARY" 2> /dev/null || true
        fi
        echo "status=$status" >> "$GITHUB_OUTPUT"

    - name: Upload the findings
      if: inputs.upload-sarif == 'true' && steps.lint.outputs.sarif-file != ''
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.lint.outputs.sarif-file }}
        category: ${{ inputs.category }}

    - name: Pass or fail
      shell: bash
      env:
        STATUS: ${{ steps.lint.outputs.status }}
        FAIL: ${{ inputs.fail-on-findings }}
      run: |
        if [ "$STATUS" = 1 ] && [ "$FAIL" != true ]; then exit 0; fi
        exit "$STATUS"
