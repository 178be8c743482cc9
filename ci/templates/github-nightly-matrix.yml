# Runs the scenes on every device of fleet.toml each night, joins the results, and adds them to
# the history on the branch meshgate-history. Give each self-hosted runner its device's name as a label.
name: meshgate nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: meshgate-nightly

defaults:
  run:
    shell: bash

env:
  MESHGATE_GIT: ${{ vars.MESHGATE_GIT }}
  # A commit hash. Write it here to make each upgrade a reviewed change.
  MESHGATE_REV: ${{ vars.MESHGATE_REV }}

jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      jobs: ${{ steps.plan.outputs.jobs }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - id: build
        uses: actions/cache@v6
        with:
          key: meshgate-nightly-${{ runner.os }}-${{ runner.arch }}-${{ env.MESHGATE_REV }}
          path: ~/.cargo/bin/meshgate
      - if: steps.build.outputs.cache-hit != 'true'
        run: cargo install --locked --git "$MESHGATE_GIT" --rev "${MESHGATE_REV:?}" meshgate
      - id: plan
        run: |
          jobs=$(meshgate matrix --fleet fleet.toml --plan --shards 1 --json | jq -c .jobs)
          echo "jobs=$jobs" >>"$GITHUB_OUTPUT"

  shard:
    needs: plan
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.jobs) }}
    runs-on: [self-hosted, "${{ matrix.device }}"]
    timeout-minutes: 180
    env:
      DEVICE: ${{ matrix.device }}
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v7
        with:
          lfs: true
          persist-credentials: false
      # A self-hosted runner keeps what it installed, so Cargo builds each revision once.
      - run: cargo install --locked --git "$MESHGATE_GIT" --rev "$MESHGATE_REV" meshgate
      - run: meshgate matrix --fleet fleet.toml --device "$DEVICE" --shard "$SHARD" --out shard
      # The shard holds key frames, which the merge compares across devices.
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: shard-${{ strategy.job-index }}
          path: shard
          retention-days: 3

  merge:
    needs: [plan, shard]
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: shards
      - id: build
        uses: actions/cache@v6
        with:
          key: meshgate-nightly-${{ runner.os }}-${{ runner.arch }}-${{ env.MESHGATE_REV }}
          path: ~/.cargo/bin/meshgate
      - if: steps.build.outputs.cache-hit != 'true'
        run: cargo install --locked --git "$MESHGATE_GIT" --rev "${MESHGATE_REV:?}" meshgate
      - name: Merge, counting a device that never reported as failed
        run: |
          mapfile -t shards < <(find shards -maxdepth 2 -name matrix.json)
          meshgate merge "${shards[@]}" --allow-gaps --out nightly
      - name: Add to the history
        if: ${{ !cancelled() && hashFiles('nightly/matrix.json') != '' }}
        run: |
          if git fetch --depth=1 origin meshgate-history; then
            git worktree add -B meshgate-history history FETCH_HEAD
          else
            git worktree add --orphan -b meshgate-history history
          fi
          meshgate history nightly --store history --out trends
          git -C history add .
          git -C history -c user.name=meshgate -c user.email=meshgate@localhost commit --allow-empty -m "Add $GITHUB_SHA"
          git -C history push origin meshgate-history
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: meshgate-nightly
          path: |
            nightly/matrix.json
            nightly/report.html
            trends/report.html
