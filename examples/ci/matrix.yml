# A GitHub Actions workflow that runs scenarios/ on four machines.
# Set the repository variable HASHLAB_GIT to the URL of hashlab's repository.
name: hashlab in shards
on: pull_request
permissions:
  contents: read
jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - run: rustup update stable && cargo install --locked --git "${{ vars.HASHLAB_GIT }}" --root .
      - uses: actions/upload-artifact@v4
        with: { name: hashlab, path: bin/hashlab }
  shard:
    needs: build
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { name: hashlab, path: bin }
      # A shard exits 1 when one of its rows fails. The next job gives the verdict.
      - run: |
          chmod +x bin/hashlab
          bin/hashlab run scenarios --shard ${{ matrix.shard }}/${{ strategy.job-total }} --out parts || [ $? = 1 ]
      - uses: actions/upload-artifact@v4
        with: { name: "part-${{ matrix.shard }}", path: parts }
  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { name: hashlab, path: bin }
      - uses: actions/download-artifact@v4
        with: { pattern: part-*, merge-multiple: true, path: parts }
      - run: |
          chmod +x bin/hashlab
          bin/hashlab merge parts --baseline results/baseline --format markdown >> "$GITHUB_STEP_SUMMARY"
