name: meshgate
description: Builds a pull request and its base, and has them take turns on the GPU. Needs no secret.

inputs:
  bin:
    description: A Cargo binary of this repository that is built on meshgate. Leave it empty to run meshgate itself.
    default: ""
  shaders:
    description: A folder of WGSL overrides. Without `bin`, the default is `shaders` if there is one.
    default: ""
  git:
    description: The git URL to install meshgate from, if `bin` is empty and meshgate is not on PATH.
    default: ""
  rev:
    description: The commit hash of meshgate to install from `git`.
    default: ""
  arguments:
    description: Scenes and flags for `meshgate gate`, one argument on each line.
    default: ""
  base:
    description: The commit to compare with. A pull request is checked out as a merge, whose first parent is its base.
    default: HEAD^1
  allow-inconclusive:
    description: Whether the job passes, with a warning, when noise hides the answer.
    default: "false"
  artifact:
    description: The name to upload the report under. Each job of a matrix needs its own.
    default: meshgate-report

runs:
  using: composite
  steps:
    - name: Install a software Vulkan driver
      if: runner.environment == 'github-hosted' && runner.os == 'Linux'
      shell: bash
      run: |
        sudo apt-get update -q
        sudo apt-get install -qy --no-install-recommends libvulkan1 mesa-vulkan-drivers

    - name: Restore the builds
      id: builds
      if: inputs.bin != '' || inputs.rev != ''
      uses: actions/cache/restore@v6
      with:
        key: meshgate-${{ runner.os }}-${{ runner.arch }}-${{ runner.environment }}-${{ inputs.bin }}-${{ inputs.bin == '' && inputs.rev || hashFiles('Cargo.lock') }}
        path: |
          ${{ runner.temp }}/meshgate-builds
          ${{ inputs.bin != '' && 'target/release' || '' }}

    # The checkout fetches only the head's files, and need not keep its credentials.
    - name: Fetch the base's Git LFS files
      shell: bash
      env:
        BASE: ${{ inputs.base }}
        TOKEN: ${{ github.token }}
      run: |
        [ -n "$(git ls-files ':(attr:filter=lfs)')" ] || exit 0
        helper='!printf "username=x-access-token\npassword=%s\n" "$TOKEN"; :'
        git -c credential.helper= -c "credential.$GITHUB_SERVER_URL.helper=$helper" lfs fetch origin "$(git rev-parse "$BASE")" ||
          echo "::warning title=meshgate::Cannot fetch the base commit's Git LFS files."

    - name: Gate
      shell: bash
      env:
        MESHGATE_BIN: ${{ inputs.bin }}
        MESHGATE_SHADERS: ${{ inputs.shaders }}
        MESHGATE_GIT: ${{ inputs.git }}
        MESHGATE_REV: ${{ inputs.rev }}
        MESHGATE_BUILDS: ${{ runner.temp }}/meshgate-builds
        ARGUMENTS: ${{ inputs.arguments }}
        BASE: ${{ inputs.base }}
        ALLOW_INCONCLUSIVE: ${{ inputs.allow-inconclusive }}
      run: |
        command=(bash "$GITHUB_ACTION_PATH/gate.sh" "$BASE")
        while read -r line; do
          if [ -n "$line" ]; then command+=("$line"); fi
        done <<<"$ARGUMENTS"
        status=0
        "${command[@]}" || status=$?
        if [ "$status" = 3 ] && [ "$ALLOW_INCONCLUSIVE" = true ]; then
          echo "::warning title=meshgate::The result is inconclusive on this runner."
          status=0
        fi
        exit "$status"

    # A run proves that the builds finished, whatever its verdict.
    - name: Save the builds
      if: ${{ !cancelled() && steps.builds.outcome == 'success' && steps.builds.outputs.cache-hit != 'true' && hashFiles('meshgate-run/run.json') != '' }}
      uses: actions/cache/save@v6
      with:
        key: ${{ steps.builds.outputs.cache-primary-key }}
        path: |
          ${{ runner.temp }}/meshgate-builds
          ${{ inputs.bin != '' && 'target/release' || '' }}

    - name: Upload the report
      if: ${{ !cancelled() }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact }}
        if-no-files-found: ignore
        path: |
          meshgate-run/report.html
          meshgate-run/run.json
          meshgate-run/frames
          meshgate-run/junit.xml
          meshgate-run/summary.md
