# Gates each pull request against its base. The verdict appears in the job's summary,
# and report.html among its artifacts.
name: meshgate

on:
  pull_request:
  # A run on the default branch caches meshgate's build for every pull request.
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: meshgate-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    # A hosted runner has no GPU, and gets a software driver. For yours: [self-hosted, gpu]
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          # The merge and its first parent, which is the base.
          fetch-depth: 2
          lfs: true
          persist-credentials: false

      - uses: ./.github/actions/meshgate
        with:
          # For a renderer of your own, name its Cargo binary instead:
          # bin: my-renderer
          git: ${{ vars.MESHGATE_GIT }}
          # A commit hash. Write it here to make each upgrade a reviewed change.
          rev: ${{ vars.MESHGATE_REV }}
