#!/usr/bin/env bash
# Fails if a change makes a program's steps over 5% slower. It records the program in two checkouts, one after the other
# on this machine, and leaves gate.md for a pull request and gate.html to look into.
#
#   gate.sh BASE_FOLDER CHANGED_FOLDER python train.py
set -euo pipefail

base=$1 changed=$2 here=$PWD
shift 2

(cd "$base" && prof-run --quiet --steps 30 --kill --force -o "$here/before.profdb" -- "$@")
(cd "$changed" && prof-run --quiet --steps 30 --kill --force -o "$here/after.profdb" -- "$@")
prof-analyze report before.profdb after.profdb --force -o gate.html
prof-analyze diff before.profdb after.profdb --fail-above 5 --limit 10 --format markdown >gate.md
