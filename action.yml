name: artifact check
description: Checks that a paper's tables follow from its runs, and fails below the level required.
inputs:
  directory:
    description: The folder that holds artifact.yaml.
    default: .
  require:
    description: The lowest supported level that passes, R0 to R5.
    default: ""
  args:
    description: More flags for `artifact check`, divided by white space, such as `--from-snapshot --rebuild`.
    default: ""
outputs:
  results:
    description: A folder with result.json, result.sarif, junit.xml, report.html, summary.md and badge.svg.
    value: ${{ steps.check.outputs.results }}
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - name: Build artifact
      shell: bash
      run: CGO_ENABLED=0 go -C "$GITHUB_ACTION_PATH" build -trimpath -buildvcs=false -o "$RUNNER_TEMP/artifact-bin/" ./cmd/artifact
    - name: Check
      id: check
      shell: bash
      env:
        GATE_DIRECTORY: ${{ inputs.directory }}
        GATE_REQUIRE: ${{ inputs.require }}
        GATE_ARGS: ${{ inputs.args }}
      run: |
        out=$(mktemp -d "$RUNNER_TEMP/artifact.XXXXXX")
        echo "results=$out" >>"$GITHUB_OUTPUT"
        read -r -a args <<<"${GATE_ARGS//$'\n'/ }"
        # The runner obeys ::command:: and ##[command] in any output, and a finding can quote a project's text.
        resume=$(od -An -N16 -tx1 /dev/urandom | tr -dc a-f0-9)
        echo "::stop-commands::$resume"
        status=0
        "$RUNNER_TEMP/artifact-bin/artifact" -C "$GATE_DIRECTORY" check ${GATE_REQUIRE:+"--require=$GATE_REQUIRE"} "${args[@]}" \
          --also "json=$out/result.json" --also "sarif=$out/result.sarif" --also "junit=$out/junit.xml" \
          --also "html=$out/report.html" --also "markdown=$out/summary.md" --also "badge=$out/badge.svg" || status=$?
        echo "::$resume::"
        if [ -f "$out/summary.md" ]; then cat "$out/summary.md" >>"$GITHUB_STEP_SUMMARY"; fi
        exit "$status"
