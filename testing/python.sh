#!/bin/sh
# Usage: python.sh PYTHON MODULE [ARGUMENTS...]
python=$1
shift
exec "$python" -m "$@"
