#!/bin/sh
# Installs the official TypeScript MCP client and the conformance suite, which need Node 22.
set -eu
cd "$(dirname "$0")/.."
PATH="$PWD/.venv/node/bin:$PATH"

has_node() {
    command -v npm >/dev/null && node -e 'process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)'
}

if ! has_node; then
    if ! command -v micromamba >/dev/null; then
        echo "Neither Node 22 nor micromamba is installed, so the TypeScript and conformance tests will be skipped." >&2
        exit 0
    fi
    micromamba create --quiet --yes --prefix "$PWD/.venv/node" --override-channels --channel conda-forge nodejs=22
    hash -r
fi
cd tests/node
npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
touch node_modules/.installed
