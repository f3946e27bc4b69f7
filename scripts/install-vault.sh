#!/bin/sh
# Puts conda-forge's Vault into a virtual environment, for the thorough tests, unless one is on the path.
set -eu
VENV=$(realpath "$1")

command -v vault >/dev/null && exit 0
if command -v micromamba >/dev/null; then
  micromamba create --yes --quiet --prefix "$VENV/vault" --channel conda-forge vault
  ln -sf "$VENV/vault/bin/vault" "$VENV/bin/vault"
else
  echo "Neither vault nor micromamba is installed: tests that need Vault may be skipped." >&2
fi
