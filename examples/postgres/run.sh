#!/usr/bin/env bash
# Starts a throwaway PostgreSQL, from Debian's package `postgresql` or the PATH, and runs explore.js against it.
set -euo pipefail
cd "$(dirname "$0")"
for folder in /usr/lib/postgresql/*/bin; do PATH=$folder:$PATH; done

export PGHOST PGUSER=example PGDATABASE=postgres
PGHOST=$(mktemp -d)
# PostgreSQL refuses to run as root.
as=(env -C /)
if [ "$(id -u)" = 0 ]; then
  chown nobody "$PGHOST"
  as=(setpriv --reuid nobody --clear-groups --regid nogroup env -C /)
fi
trap '"${as[@]}" pg_ctl stop --silent -D "$PGHOST/data" -m immediate; rm -rf "$PGHOST"' EXIT

"${as[@]}" initdb --no-sync --auth trust --username "$PGUSER" -D "$PGHOST/data" >/dev/null
"${as[@]}" pg_ctl start --silent -D "$PGHOST/data" -l "$PGHOST/log" -o "-F -c listen_addresses= -k $PGHOST"
node explore.js
