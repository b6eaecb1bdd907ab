# The editor that kubectl edit runs: it puts the file through a jq filter.
set -e
edited=$("$JQ" "$FILTER" "$1")
printf '%s\n' "$edited" >"$1"
