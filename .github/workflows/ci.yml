name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test-and-lint:
    runs-on: ubuntu-24.04
    timeout-minutes: 150
    container:
      image: debian:12
      # Docker's usual profiles forbid the namespaces and mounts that bubblewrap needs. --init reaps orphans.
      options: --privileged --init --shm-size 1g
    env:
      CCACHE_DIR: /var/cache/ci/ccache
      CCACHE_MAXSIZE: 1G
      XDG_CACHE_HOME: /var/cache/ci
      npm_config_cache: /var/cache/ci/npm
    steps:
      - name: Install what the checkout and the cache need
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends git ca-certificates zstd
          git config --system --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/cache/restore@v4
        id: cache
        with:
          path: /var/cache/ci
          key: ci-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: ci-
      - run: .ci/run
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() && steps.cache.outcome == 'success' }}
        with:
          path: /var/cache/ci
          key: ${{ steps.cache.outputs.cache-primary-key }}
