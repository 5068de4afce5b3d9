name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - name: Make room for the environments, and allow the namespaces that tests make
        run: |
          sudo rm -rf /usr/local/lib/android /usr/share/dotnet /opt/ghc /opt/hostedtoolcache
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/lockstep/bazel-disk
            ~/.cache/lockstep/remote/cache
          key: lockstep-${{ github.sha }}
          restore-keys: lockstep-
      - run: .ci/run
