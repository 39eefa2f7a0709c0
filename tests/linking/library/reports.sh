#!/usr/bin/env bash
# reports.sh PATTERN COMMAND...: the command fails, and its output has the pattern.
output=$("${@:2}" 2>&1) && { echo "It succeeded: $output" && exit 1; }
grep -E -- "$1" <<<"$output" || { echo "$output" && exit 1; }
